// Turns the Points of a request into rows that the engine takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/points.h"
#include "server/budget.h"
#include "vernier/v1/points.pb.h"

namespace vernier::server {

// Rows in host memory.
struct HostRows {
  // Leaves the values unset. RESOURCE_EXHAUSTED if `budget` has no room for them.
  static absl::StatusOr<HostRows> Allocate(kernels::DataType type, int64_t rows, int dim,
                                           Budget& budget);

  kernels::PointsView view;
  std::unique_ptr<std::byte[]> storage;  // Null if the view is of a message's own buffer.
  Budget::Lease lease;                   // For the storage.
};

// The values of a Points message that are known to make whole rows. Borrows from the message.
class WirePoints {
 public:
  // `field` names the message in errors.
  static absl::StatusOr<WirePoints> Parse(const v1::Points& points, const std::string& field);

  int64_t rows() const { return rows_; }
  int dim() const { return dim_; }
  kernels::DataType natural_type() const;  // The narrowest that holds any value of their type.

  // The rows as `type`, with no copy if that is what they are. Refuses to round a value, naming it
  // by a row number that counts from `first_row`.
  absl::StatusOr<HostRows> As(kernels::DataType type, Budget& budget, int64_t first_row = 0) const;

 private:
  const void* data_ = nullptr;
  v1::DataType type_ = v1::DATA_TYPE_FLOAT32;
  int64_t rows_ = 0;
  int dim_ = 0;
};

// INVALID_ARGUMENT, naming `field`, unless the engine takes that many dimensions.
absl::Status CheckDimension(int dim, const std::string& field);

}  // namespace vernier::server
