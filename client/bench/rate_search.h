// Finds the highest rate that passes a trial.
#pragma once

#include <cmath>
#include <limits>
#include <optional>

namespace vernier::bench {

// Widens its steps from a guess until one rate has passed and one has failed, then bisects.
class RateSearch {
 public:
  explicit RateSearch(double guess) : next_(guess) {}

  // Nothing once the answer is known to within 3%.
  std::optional<double> next() const {
    if (failed_ < 1.03 * passed_) return std::nullopt;
    return next_;
  }

  // Takes the outcome of a trial at next().
  void Record(bool passed) {
    (passed ? passed_ : failed_) = next_;
    if (passed_ > 0 && std::isfinite(failed_)) {
      next_ = std::sqrt(passed_ * failed_);
    } else {
      next_ = passed ? next_ * stride_ : next_ / stride_;
      stride_ *= 1.15;
    }
  }

 private:
  double next_;
  double stride_ = 1.25;
  double passed_ = 0;
  double failed_ = std::numeric_limits<double>::infinity();
};

}  // namespace vernier::bench
