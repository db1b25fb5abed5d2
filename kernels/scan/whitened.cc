#include "kernels/scan/whitened.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "kernels/scan/centre.h"

namespace vernier::kernels {
namespace {

// The slack allows 2^-21 |y|^2, and the scan's own roundings take under half of it.
constexpr double kMostRounding = 0x1p-28;

class WhitenedScan final : public Index {
 public:
  WhitenedScan(std::shared_ptr<const Whitening> whitening, Array<double> origin,
               std::unique_ptr<Index> scan)
      : whitening_(std::move(whitening)), origin_(std::move(origin)), scan_(std::move(scan)) {}

  bool Serves(const Formula& formula) const override {
    return formula.whitening == whitening_.get() ||
           (formula.whitening != nullptr && *formula.whitening == *whitening_);
  }

  bool PrunesTies() const override { return scan_->PrunesTies(); }
  int64_t bytes() const override { return origin_.bytes() + scan_->bytes(); }

  Answers Search(Device& device, const Target& target, const Batch& batch) const override {
    const Array<double> whitened(device, int64_t{batch.size} * batch.width);
    device.Whiten({batch.queries, DataType::kFloat64, batch.size, batch.width}, batch.formula,
                  origin_.data(), whitened.data());
    Batch with_proxies = batch;
    with_proxies.proxies = {whitened.data(), 8 * whitening_->rounding()};
    return scan_->Search(device, target, with_proxies);
  }

 private:
  std::shared_ptr<const Whitening> whitening_;
  Array<double> origin_;
  std::unique_ptr<Index> scan_;
};

}  // namespace

std::unique_ptr<Index> BuildWhitenedScan(Device& device, PointsView points, const Metric& metric,
                                         Path path) {
  if (metric.whitening->rounding() > kMostRounding) return nullptr;
  const std::optional<Centre> centre = FindCentre(device, points, {});
  if (!centre) return nullptr;
  auto origin = Array<double>::CopyOf(device, centre->point);
  const auto weights = Array<double>::CopyOf(device, metric.whitening->weights());
  const Array<double> whitened(device, points.rows * points.dim);
  device.Whiten(points, FormulaOf(metric, nullptr, weights.data()), origin.data(), whitened.data());
  std::unique_ptr<Index> scan =
      device.BuildScan({whitened.data(), DataType::kFloat64, points.rows, points.dim}, {}, path);
  if (scan == nullptr) return nullptr;
  return std::make_unique<WhitenedScan>(metric.whitening, std::move(origin), std::move(scan));
}

}  // namespace vernier::kernels
