#include "server/rpc/schema.h"

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernels/metric/domain.h"
#include "server/quote.h"
#include "server/rpc/errors.h"
#include "server/rpc/points.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using kernels::MetricKind;

constexpr size_t kMaxNameBytes = 256;
constexpr int kMaxMetrics = 16;
constexpr int kMaxPeriodicDimension = 4096;  // Keeps the description of a set small.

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
};
static_assert(std::size(kKinds) == v1::MetricKind_MAX);

absl::Status CheckName(const std::string& name) {
  if (!name.empty() && name.size() <= kMaxNameBytes &&
      std::ranges::none_of(name, absl::ascii_iscntrl)) {
    return absl::OkStatus();
  }
  return InvalidField("name is ", Quote(name), ", and must have from 1 to ", kMaxNameBytes,
                      " bytes and no control characters.");
}

v1::Metric ToProto(const kernels::Metric& metric) {
  v1::Metric proto;
  proto.set_kind(std::ranges::find(kKinds, metric.kind, &KindNames::engine)->wire);
  if (metric.kind == MetricKind::kMinkowski) proto.set_p(metric.p);
  return proto;
}

}  // namespace

absl::StatusOr<kernels::Metric> ParseMetric(const v1::Metric& metric, const std::string& field) {
  const KindNames* kind = std::ranges::find(kKinds, metric.kind(), &KindNames::wire);
  if (kind == std::end(kKinds)) {
    return InvalidField(field, ".kind must name a metric, such as METRIC_KIND_EUCLIDEAN.");
  }
  if (kind->engine != MetricKind::kMinkowski) {
    if (metric.has_p()) return InvalidField(field, ".p is only for METRIC_KIND_MINKOWSKI.");
    return kernels::Metric{kind->engine};
  }
  if (metric.p() >= kernels::kMinMinkowskiP) return kernels::Metric{kind->engine, metric.p()};
  return InvalidField(field, ".p must be at least ", kernels::kMinMinkowskiP,
                      " for METRIC_KIND_MINKOWSKI.");
}

absl::StatusOr<kernels::DataType> ParseType(v1::DataType type, kernels::DataType fallback,
                                            const std::string& field) {
  if (type == v1::DATA_TYPE_UNSPECIFIED) return fallback;
  if (type == v1::DATA_TYPE_FLOAT32) return kernels::DataType::kFloat32;
  if (type == v1::DATA_TYPE_FLOAT64) return kernels::DataType::kFloat64;
  return InvalidField(field, " must be DATA_TYPE_FLOAT32 or DATA_TYPE_FLOAT64.");
}

absl::StatusOr<Schema> ParseSchema(const v1::CreateSetRequest& request) {
  const v1::Schema& proto = request.schema();
  VERNIER_RETURN_IF_ERROR(CheckName(request.name()));
  VERNIER_RETURN_IF_ERROR(CheckDimension(proto.dimension(), "schema"));
  if (proto.metrics_size() > kMaxMetrics) {
    return InvalidField("schema.metrics may have at most ", kMaxMetrics, " metrics.");
  }
  if (proto.box_size() > kMaxPeriodicDimension) {
    return InvalidField("schema.box may have at most ", kMaxPeriodicDimension, " axes.");
  }

  Schema schema = {.name = request.name(),
                   .dim = proto.dimension(),
                   .box = {proto.box().begin(), proto.box().end()}};
  VERNIER_ASSIGN_OR_RETURN(
      schema.type, ParseType(proto.data_type(), kernels::DataType::kFloat64, "schema.data_type"));
  for (const v1::Metric& metric : proto.metrics()) {
    const std::string field = absl::StrCat("schema.metrics[", schema.metrics.size(), "]");
    VERNIER_ASSIGN_OR_RETURN(schema.metrics.emplace_back(), ParseMetric(metric, field));
  }
  if (schema.metrics.empty()) schema.metrics.push_back({MetricKind::kEuclidean});
  for (const kernels::Metric& metric : schema.metrics) {
    VERNIER_RETURN_IF_ERROR(Defined(kernels::CheckSpace(metric, schema.dim, schema.box), "schema"));
  }
  return schema;
}

v1::DataType ToProto(kernels::DataType type) {
  return type == kernels::DataType::kFloat32 ? v1::DATA_TYPE_FLOAT32 : v1::DATA_TYPE_FLOAT64;
}

v1::PointSet ToProto(const Snapshot& set) {
  v1::PointSet proto;
  proto.set_name(set.schema->name);
  proto.set_version(set.version);
  proto.set_point_count(set.rows());
  proto.set_device_bytes(set.device_bytes());
  v1::Schema& schema = *proto.mutable_schema();
  schema.set_dimension(set.schema->dim);
  schema.set_data_type(ToProto(set.schema->type));
  for (const kernels::Metric& metric : set.schema->metrics) *schema.add_metrics() = ToProto(metric);
  schema.mutable_box()->Add(set.schema->box.begin(), set.schema->box.end());
  return proto;
}

}  // namespace vernier::server
