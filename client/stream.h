// An answer that arrives in pieces.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"

namespace vernier {

// A single-pass range of absl::StatusOr<T>, whose iterator waits for each piece. A failure is the
// last element. Destroying a stream cancels what is left of its call. It may outlive its Client,
// and is for one thread at a time.
template <typename T>
class [[nodiscard]] Stream {
 public:
  class Source {
   public:
    virtual ~Source() = default;
    // The next piece, or nothing at the end. Not called again after that or a failure.
    virtual std::optional<absl::StatusOr<T>> Next() = 0;
  };

  class Iterator {
   public:
    using value_type = absl::StatusOr<T>;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Stream& stream) : stream_(&stream) {}

    value_type& operator*() const { return *stream_->piece_; }
    Iterator& operator++() {
      stream_->Advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !stream_->piece_.has_value(); }

   private:
    Stream* stream_;
  };

  explicit Stream(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  Iterator begin() {
    if (!piece_) Advance();
    return Iterator(*this);
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  void Advance() {
    piece_.reset();
    if (source_ != nullptr) piece_ = source_->Next();
    if (!piece_ || !piece_->ok()) source_.reset();
  }

  std::unique_ptr<Source> source_;
  std::optional<absl::StatusOr<T>> piece_;
};

}  // namespace vernier
