// Types and schemas: checked on their way in, and described on their way out.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "kernels/points.h"
#include "server/catalog/snapshot.h"
#include "server/rpc/metric.h"
#include "vernier/v1/points.pb.h"
#include "vernier/v1/sets.pb.h"

namespace vernier::server {

// Takes FLOAT32 and FLOAT64, and UNSPECIFIED for `fallback`.
absl::StatusOr<kernels::DataType> ParseType(v1::DataType type, kernels::DataType fallback,
                                            const std::string& field);

absl::StatusOr<Schema> ParseSchema(const v1::CreateSetRequest& request);

v1::DataType ToProto(kernels::DataType type);
v1::PointSet ToProto(const Snapshot& set, Parameters parameters = Parameters::kOmit);

}  // namespace vernier::server
