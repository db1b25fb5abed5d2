#include "client/metric.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/internal/text.h"

namespace vernier {
namespace {

struct MetricName {
  std::string_view name;
  MetricKind kind;
};

// A kind's first name is its own.
constexpr auto kNames = std::to_array<MetricName>({
    {"euclidean", MetricKind::kEuclidean},
    {"sqeuclidean", MetricKind::kSquaredEuclidean},
    {"cityblock", MetricKind::kCityblock},
    {"chebyshev", MetricKind::kChebyshev},
    {"minkowski", MetricKind::kMinkowski},
    {"cosine", MetricKind::kCosine},
    {"correlation", MetricKind::kCorrelation},
    {"dot", MetricKind::kDot},
    {"haversine", MetricKind::kHaversine},
    {"spearman", MetricKind::kSpearman},
    {"canberra", MetricKind::kCanberra},
    {"braycurtis", MetricKind::kBrayCurtis},
    {"jensenshannon", MetricKind::kJensenShannon},
    {"hamming", MetricKind::kHamming},
    {"jaccard", MetricKind::kJaccard},
    {"dice", MetricKind::kDice},
    {"seuclidean", MetricKind::kStandardizedEuclidean},
    {"mahalanobis", MetricKind::kMahalanobis},
    {"l2", MetricKind::kEuclidean},
    {"l1", MetricKind::kCityblock},
    {"manhattan", MetricKind::kCityblock},
    {"pearson", MetricKind::kCorrelation},
});

}  // namespace

absl::StatusOr<Metric> ParseMetric(std::string_view text) {
  const size_t colon = text.find(':');
  const std::string name = absl::AsciiStrToLower(std::string(text.substr(0, colon)));
  const auto* found = std::ranges::find(kNames, name, &MetricName::name);
  if (found == kNames.end()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("there is no metric %s; the metrics are %s", internal::Quote(name),
                        internal::Join(kNames, ", ", &MetricName::name)));
  }
  Metric metric = {.kind = found->kind};
  if (colon == std::string_view::npos) return metric;

  metric.p = internal::ParseNumber<double>(text.substr(colon + 1));
  if (!metric.p) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the exponent in %s is not a number", internal::Quote(text)));
  }
  return metric;
}

std::string NameOf(const Metric& metric) {
  const auto* found = std::ranges::find(kNames, metric.kind, &MetricName::kind);
  const std::string name(found == kNames.end() ? "unknown" : found->name);  // A newer server's.
  return metric.p ? name + ":" + internal::FormatNumber(*metric.p) : name;
}

}  // namespace vernier
