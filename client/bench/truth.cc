#include "client/bench/truth.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <variant>

#include "absl/strings/str_format.h"
#include "client/bench/parallel.h"
#include "client/internal/status_macros.h"

namespace vernier::bench {
namespace {

// Well above the rounding of either side, and well below that of float32.
constexpr double kTolerance = 1e-10;

double Slack(double distance) {
  return std::isinf(distance) ? 0 : kTolerance * std::max(1.0, std::abs(distance));
}

template <typename T>
double Angle(std::span<const double> a, const T* b, bool centred) {
  const auto size = static_cast<double>(a.size());
  const double mean_a = centred ? std::accumulate(a.begin(), a.end(), 0.0) / size : 0;
  const double mean_b = centred ? std::accumulate(b, b + a.size(), 0.0) / size : 0;
  double ab = 0;
  double aa = 0;
  double bb = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    ab += (a[i] - mean_a) * (b[i] - mean_b);
    aa += (a[i] - mean_a) * (a[i] - mean_a);
    bb += (b[i] - mean_b) * (b[i] - mean_b);
  }
  return 1 - ab / std::sqrt(aa * bb);
}

template <typename T>
double Distance(MetricKind kind, std::span<const double> a, const T* b) {
  double sum = 0;
  if (kind == MetricKind::kEuclidean) {
    for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
    return std::sqrt(sum);
  }
  if (kind == MetricKind::kCityblock) {
    for (size_t i = 0; i < a.size(); ++i) sum += std::abs(a[i] - b[i]);
    return sum;
  }
  return Angle(a, b, /*centred=*/kind == MetricKind::kCorrelation);
}

bool HasFormula(MetricKind kind) {
  return kind == MetricKind::kEuclidean || kind == MetricKind::kCityblock ||
         kind == MetricKind::kCosine || kind == MetricKind::kCorrelation;
}

template <typename T>
std::vector<double> BruteForce(MetricKind kind, PointsView query, PointsView points) {
  const std::vector<double> from = ToFloat64(query);
  const auto* values = reinterpret_cast<const T*>(points.bytes().data());
  std::vector<double> distances(points.rows());
  ParallelFor(points.rows(), [&](int64_t row) {
    distances[row] = Distance(kind, from, values + row * from.size());
  });
  return distances;
}

template <typename... Values>
absl::Status Wrong(const absl::FormatSpec<Values...>& format, const Values&... values) {
  return absl::DataLossError("a wrong answer: " + absl::StrFormat(format, values...));
}

}  // namespace

absl::StatusOr<Truth> Truth::Find(const Client& client, const Subject& set, PointsView query,
                                  const Metric& metric) {
  Truth truth;
  if (set.points && HasFormula(metric.kind)) {
    truth.distances_ = set.points->type() == DataType::kFloat32
                           ? BruteForce<float>(metric.kind, query, *set.points)
                           : BruteForce<double>(metric.kind, query, *set.points);
    return truth;
  }
  for (const absl::StatusOr<MatrixBlock>& block :
       client.Matrix(set.name, query, {.metric = metric, .type = DataType::kFloat64})) {
    VERNIER_RETURN_IF_ERROR(block.status());
    truth.version_ = block->info.data_version;
    truth.ids_.insert(truth.ids_.end(), block->column_ids.begin(), block->column_ids.end());
    const auto entries = std::get<std::span<const double>>(block->entries);
    truth.distances_.insert(truth.distances_.end(), entries.begin(), entries.end());
  }
  return truth;
}

absl::Status Truth::CheckList(const NeighborList& list, int64_t k, double radius) const {
  const int64_t size = std::ssize(list.ids);
  if (size > k || std::ssize(list.distances) != size) return Wrong("%d hits for k = %d", size, k);
  // Unless the list is cut by k, it has all that is within the radius.
  const double reach = size == k ? list.distances.back() : radius;
  int64_t inside = 0;
  for (int64_t rank = 0; rank < size; ++rank) {
    const std::pair hit(list.distances[rank], list.ids[rank]);
    const int64_t row =
        ids_.empty() ? hit.second : std::ranges::lower_bound(ids_, hit.second) - ids_.begin();
    if (row < 0 || row >= std::ssize(distances_) || (!ids_.empty() && ids_[row] != hit.second)) {
      return Wrong("the set has no id %d", hit.second);
    }
    VERNIER_RETURN_IF_ERROR(CheckNear("a distance", hit.first, distances_[row], kTolerance));
    if (hit.first > radius) return Wrong("id %d is outside the radius", hit.second);
    if (rank > 0 && hit <= std::pair(list.distances[rank - 1], list.ids[rank - 1])) {
      return Wrong("id %d is out of order", hit.second);
    }
    if (distances_[row] <= reach - Slack(reach)) ++inside;
  }
  const int64_t missing = CountUpTo(reach - Slack(reach)) - inside;
  return missing == 0 ? absl::OkStatus() : Wrong("%d of the nearest points are missing", missing);
}

absl::Status Truth::CheckCount(int64_t count, double radius) const {
  if (count >= CountUpTo(radius - Slack(radius)) && count <= CountUpTo(radius + Slack(radius))) {
    return absl::OkStatus();
  }
  return Wrong("a count is %d, not %d", count, CountUpTo(radius));
}

double Truth::SumOfNearest(int64_t k) const {
  std::vector<double> nearest = distances_;
  if (k < std::ssize(nearest)) {
    std::ranges::nth_element(nearest, nearest.begin() + k);
    nearest.resize(k);
  }
  return std::accumulate(nearest.begin(), nearest.end(), 0.0);
}

double Truth::SumOfMagnitudes() const {
  return std::accumulate(distances_.begin(), distances_.end(), 0.0,
                         [](double sum, double each) { return sum + std::abs(each); });
}

int64_t Truth::CountUpTo(double distance) const {
  return std::ranges::count_if(distances_, [distance](double each) { return each <= distance; });
}

absl::Status CheckNear(const char* what, double value, double truth, double tolerance,
                       double scale) {
  if (std::abs(value - truth) <= tolerance * std::max(scale, std::abs(truth))) {
    return absl::OkStatus();
  }
  return Wrong("%s is %.17g, not %.17g", what, value, truth);
}

}  // namespace vernier::bench
