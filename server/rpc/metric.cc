#include "server/rpc/metric.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string>

#include "absl/strings/str_cat.h"
#include "kernels/metric/domain.h"
#include "kernels/metric/estimator.h"
#include "server/quote.h"
#include "server/rpc/errors.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using kernels::MetricKind;
using kernels::Whitening;

constexpr int kMaxStoredVariances = 1 << 18;  // Keeps GetSet's response within gRPC's 4 MiB.

struct KindNames {
  v1::MetricKind wire;
  MetricKind engine;
};

constexpr KindNames kKinds[] = {
    {v1::METRIC_KIND_EUCLIDEAN, MetricKind::kEuclidean},
    {v1::METRIC_KIND_SQEUCLIDEAN, MetricKind::kSquaredEuclidean},
    {v1::METRIC_KIND_CITYBLOCK, MetricKind::kCityblock},
    {v1::METRIC_KIND_CHEBYSHEV, MetricKind::kChebyshev},
    {v1::METRIC_KIND_MINKOWSKI, MetricKind::kMinkowski},
    {v1::METRIC_KIND_COSINE, MetricKind::kCosine},
    {v1::METRIC_KIND_CORRELATION, MetricKind::kCorrelation},
    {v1::METRIC_KIND_DOT, MetricKind::kDot},
    {v1::METRIC_KIND_HAVERSINE, MetricKind::kHaversine},
    {v1::METRIC_KIND_SPEARMAN, MetricKind::kSpearman},
    {v1::METRIC_KIND_CANBERRA, MetricKind::kCanberra},
    {v1::METRIC_KIND_BRAYCURTIS, MetricKind::kBrayCurtis},
    {v1::METRIC_KIND_JENSENSHANNON, MetricKind::kJensenShannon},
    {v1::METRIC_KIND_HAMMING, MetricKind::kHamming},
    {v1::METRIC_KIND_JACCARD, MetricKind::kJaccard},
    {v1::METRIC_KIND_DICE, MetricKind::kDice},
    {v1::METRIC_KIND_SEUCLIDEAN, MetricKind::kStandardizedEuclidean},
    {v1::METRIC_KIND_MAHALANOBIS, MetricKind::kMahalanobis},
};
static_assert(std::size(kKinds) == v1::MetricKind_MAX);

// The field that holds the parameters of a whitened kind.
const char* ParameterName(MetricKind kind) {
  return kind == MetricKind::kMahalanobis ? "inverse_covariance" : "variances";
}

absl::Status RefuseStrayFields(const v1::Metric& metric, MetricKind kind,
                               const std::string& field) {
  if (metric.has_p() && kind != MetricKind::kMinkowski) {
    return InvalidField(field, ".p is only for METRIC_KIND_MINKOWSKI.");
  }
  if (!metric.variances().empty() && kind != MetricKind::kStandardizedEuclidean) {
    return InvalidField(field, ".variances is only for METRIC_KIND_SEUCLIDEAN.");
  }
  if (!metric.inverse_covariance().empty() && kind != MetricKind::kMahalanobis) {
    return InvalidField(field, ".inverse_covariance is only for METRIC_KIND_MAHALANOBIS.");
  }
  if (metric.estimate() && !IsWhitened(kind)) {
    return InvalidField(
        field, ".estimate is only for METRIC_KIND_SEUCLIDEAN and METRIC_KIND_MAHALANOBIS.");
  }
  return absl::OkStatus();
}

// Takes the parameters that are given. `field` names the metric in errors.
absl::StatusOr<kernels::Metric> Parse(const v1::Metric& metric, int dim, const std::string& field) {
  const KindNames* names = std::ranges::find(kKinds, metric.kind(), &KindNames::wire);
  if (names == std::end(kKinds)) {
    return InvalidField(field, ".kind must name a metric, such as METRIC_KIND_EUCLIDEAN.");
  }
  const MetricKind kind = names->engine;
  VERNIER_RETURN_IF_ERROR(RefuseStrayFields(metric, kind, field));
  if (kind == MetricKind::kMinkowski) {
    if (metric.p() >= kernels::kMinMinkowskiP) return kernels::Metric{kind, metric.p()};
    return InvalidField(field, ".p must be at least ", kernels::kMinMinkowskiP,
                        " for METRIC_KIND_MINKOWSKI.");
  }

  const bool square = kind == MetricKind::kMahalanobis;
  const auto& given = square ? metric.inverse_covariance() : metric.variances();
  if (given.empty()) return kernels::Metric{kind};
  if (const int64_t wanted = int64_t{dim} * (square ? dim : 1); given.size() != wanted) {
    return InvalidField(field, ".", ParameterName(kind), " has ", given.size(),
                        " values, and must have ", wanted, " in ", dim, " dimensions.");
  }
  const auto make = square ? Whitening::FromInverseCovariance : Whitening::FromVariances;
  const auto whitening = make({given.begin(), given.end()});
  VERNIER_RETURN_IF_ERROR(Defined(whitening.status(), field));
  return kernels::Metric{.kind = kind, .whitening = *whitening};
}

absl::Status CheckStorable(const kernels::Metric& metric, bool estimate, const Schema& schema,
                           const std::string& field) {
  if (estimate == (metric.whitening != nullptr)) {
    return InvalidField(field, " needs either ", ParameterName(metric.kind), " or estimate.");
  }
  if (std::ranges::count(schema.metrics, metric.kind, &kernels::Metric::kind) > 0) {
    return InvalidField(field, " repeats a kind that a schema may have only once.");
  }
  if (metric.kind == MetricKind::kStandardizedEuclidean && schema.dim > kMaxStoredVariances) {
    return InvalidField(field, " would store ", schema.dim, " variances, and the most is ",
                        kMaxStoredVariances, "; give them with each query.");
  }
  if (schema.box.empty()) return absl::OkStatus();
  return Error(v1::ERROR_REASON_UNDEFINED_DISTANCE, field, " is undefined in a periodic box.");
}

absl::StatusOr<kernels::Metric> Stored(MetricKind kind, const Snapshot* set) {
  if (set == nullptr || std::ranges::count(set->metrics(), kind, &kernels::Metric::kind) == 0) {
    return InvalidField("metric needs ", ParameterName(kind),
                        ", unless the data's set has that metric in its schema.");
  }
  const kernels::Metric& metric = *std::ranges::find(set->metrics(), kind, &kernels::Metric::kind);
  if (!AwaitsEstimate(metric)) return metric;
  return Error(v1::ERROR_REASON_UNDEFINED_DISTANCE, "The set ", Quote(set->schema->name),
               " has had no rows to estimate its ", ParameterName(kind),
               " from; write some first.");
}

}  // namespace

absl::StatusOr<kernels::Metric> ParseSchemaMetric(const v1::Metric& metric, const Schema& schema) {
  const std::string field = absl::StrCat("schema.metrics[", schema.metrics.size(), "]");
  VERNIER_ASSIGN_OR_RETURN(kernels::Metric parsed, Parse(metric, schema.dim, field));
  if (IsWhitened(parsed.kind)) {
    VERNIER_RETURN_IF_ERROR(CheckStorable(parsed, metric.estimate(), schema, field));
  }
  VERNIER_RETURN_IF_ERROR(Defined(AwaitsEstimate(parsed)
                                      ? kernels::Estimator::Create(parsed.kind, schema.dim).status()
                                      : kernels::CheckSpace(parsed, schema.dim, schema.box),
                                  "schema"));
  return parsed;
}

absl::StatusOr<kernels::Metric> ParseQueryMetric(const v1::Metric* metric, const Snapshot* set,
                                                 int dim) {
  kernels::Metric parsed = set != nullptr ? set->metrics().front() : kernels::Metric{};
  if (metric != nullptr) {
    VERNIER_ASSIGN_OR_RETURN(parsed, Parse(*metric, dim, "metric"));
    if (metric->estimate()) {
      return InvalidField("metric.estimate is only for a schema; a query never fits parameters.");
    }
  }
  if (AwaitsEstimate(parsed)) return Stored(parsed.kind, set);
  return parsed;
}

v1::Metric ToProto(const kernels::Metric& metric, Parameters parameters) {
  v1::Metric proto;
  proto.set_kind(std::ranges::find(kKinds, metric.kind, &KindNames::engine)->wire);
  if (metric.kind == MetricKind::kMinkowski) proto.set_p(metric.p);
  proto.set_estimate(AwaitsEstimate(metric));
  if (metric.whitening != nullptr && parameters == Parameters::kInclude) {
    const std::span<const double> values = metric.whitening->parameters();
    (metric.whitening->diagonal() ? proto.mutable_variances() : proto.mutable_inverse_covariance())
        ->Add(values.begin(), values.end());
  }
  return proto;
}

}  // namespace vernier::server
