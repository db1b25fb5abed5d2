#include "server/rpc/schema.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "kernels/metric/domain.h"
#include "server/quote.h"
#include "server/rpc/errors.h"
#include "server/rpc/points.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

constexpr size_t kMaxNameBytes = 256;
constexpr int kMaxMetrics = 16;
constexpr int kMaxPeriodicDimension = 4096;  // Keeps the description of a set small.

absl::Status CheckName(const std::string& name) {
  if (!name.empty() && name.size() <= kMaxNameBytes &&
      std::ranges::none_of(name, absl::ascii_iscntrl)) {
    return absl::OkStatus();
  }
  return InvalidField("name is ", Quote(name), ", and must have from 1 to ", kMaxNameBytes,
                      " bytes and no control characters.");
}

}  // namespace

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
  if (!v1::IdType_IsValid(proto.id_type())) {
    return InvalidField("schema.id_type must be ID_TYPE_INT64 or ID_TYPE_STRING.");
  }

  Schema schema = {.name = request.name(),
                   .dim = proto.dimension(),
                   .box = {proto.box().begin(), proto.box().end()},
                   .string_ids = proto.id_type() == v1::ID_TYPE_STRING,
                   .ephemeral = proto.ephemeral()};
  VERNIER_ASSIGN_OR_RETURN(
      schema.type, ParseType(proto.data_type(), kernels::DataType::kFloat64, "schema.data_type"));
  for (const v1::Metric& metric : proto.metrics()) {
    VERNIER_ASSIGN_OR_RETURN(kernels::Metric parsed, ParseSchemaMetric(metric, schema));
    schema.metrics.push_back(std::move(parsed));
  }
  if (schema.metrics.empty()) {
    const kernels::Metric& metric = schema.metrics.emplace_back();
    VERNIER_RETURN_IF_ERROR(Defined(kernels::CheckSpace(metric, schema.dim, schema.box), "schema"));
  }
  return schema;
}

v1::DataType ToProto(kernels::DataType type) {
  return type == kernels::DataType::kFloat32 ? v1::DATA_TYPE_FLOAT32 : v1::DATA_TYPE_FLOAT64;
}

v1::PointSet ToProto(const Snapshot& set, Parameters parameters) {
  v1::PointSet proto;
  proto.set_name(set.schema->name);
  proto.set_uid(set.schema->uid);
  proto.set_version(set.version);
  proto.set_point_count(set.rows());
  proto.set_device_bytes(set.device_bytes());
  v1::Schema& schema = *proto.mutable_schema();
  schema.set_dimension(set.schema->dim);
  schema.set_data_type(ToProto(set.schema->type));
  schema.set_id_type(set.schema->string_ids ? v1::ID_TYPE_STRING : v1::ID_TYPE_INT64);
  schema.set_ephemeral(set.schema->ephemeral);
  for (const kernels::Metric& metric : set.metrics()) {
    *schema.add_metrics() = ToProto(metric, parameters);
  }
  schema.mutable_box()->Add(set.schema->box.begin(), set.schema->box.end());
  return proto;
}

}  // namespace vernier::server
