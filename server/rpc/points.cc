#include "server/rpc/points.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <optional>

#include "absl/strings/str_format.h"
#include "server/rpc/errors.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

static_assert(std::endian::native == std::endian::little, "Raw values are used as they arrive.");

struct Float16 {
  explicit operator double() const {
    const double sign = (bits & 0x8000) != 0 ? -1 : 1;
    const int exponent = (bits >> 10) & 0x1f;
    const int fraction = bits & 0x3ff;
    if (exponent == 0) return sign * fraction * 0x1p-24;
    if (exponent < 0x1f) return sign * (0x400 + fraction) * (1 << exponent) * 0x1p-25;
    return fraction == 0 ? sign * std::numeric_limits<double>::infinity()
                         : std::numeric_limits<double>::quiet_NaN();
  }

  uint16_t bits;
};

// Calls `body` with a number of the given type, or does nothing if there is no such type.
template <typename Body>
void WithWireType(v1::DataType type, const Body& body) {
  switch (type) {
    case v1::DATA_TYPE_FLOAT32:
      return body(float{});
    case v1::DATA_TYPE_FLOAT64:
      return body(double{});
    case v1::DATA_TYPE_FLOAT16:
      return body(Float16{});
    case v1::DATA_TYPE_INT8:
      return body(int8_t{});
    case v1::DATA_TYPE_UINT8:
      return body(uint8_t{});
    case v1::DATA_TYPE_INT16:
      return body(int16_t{});
    case v1::DATA_TYPE_UINT16:
      return body(uint16_t{});
    case v1::DATA_TYPE_INT32:
      return body(int32_t{});
    case v1::DATA_TYPE_UINT32:
      return body(uint32_t{});
    default:
      return;
  }
}

// 0 if there is no such type.
int64_t SizeOf(v1::DataType type) {
  int64_t size = 0;
  WithWireType(type, [&](auto number) { size = sizeof(number); });
  return size;
}

struct Rounded {
  int64_t index;
  double value;
};

// Stops at the first value that would be rounded. NaN goes through, for the check of the domain.
template <typename From, typename To>
std::optional<Rounded> Convert(const void* from, int64_t count, To* to) {
  for (int64_t i = 0; i < count; ++i) {
    From number;
    std::memcpy(&number, static_cast<const std::byte*>(from) + i * sizeof(From), sizeof(From));
    const auto value = static_cast<double>(number);
    to[i] = static_cast<To>(value);
    if constexpr (sizeof(From) >= sizeof(To)) {
      if (to[i] != value && !std::isnan(value)) return Rounded{i, value};
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<HostRows> HostRows::Allocate(kernels::DataType type, int64_t rows, int dim,
                                            Budget& budget) {
  HostRows host = {.view = {nullptr, type, rows, dim}};
  VERNIER_ASSIGN_OR_RETURN(host.lease, budget.Reserve(host.view.bytes()));
  host.storage = std::make_unique_for_overwrite<std::byte[]>(host.view.bytes());
  host.view.data = host.storage.get();
  return host;
}

absl::StatusOr<WirePoints> WirePoints::Parse(const v1::Points& points, const std::string& field) {
  const auto malformed = [&](const auto&... pieces) {
    return Error(v1::ERROR_REASON_MALFORMED_POINTS, field, pieces...);
  };
  VERNIER_RETURN_IF_ERROR(CheckDimension(points.dimension(), field));
  const bool raw = !points.raw().empty() || points.raw_type() != v1::DATA_TYPE_UNSPECIFIED;
  const auto given = {raw, !points.float32().empty(), !points.float64().empty()};
  if (std::ranges::count(given, true) > 1) {
    return malformed(" must use only one of float32, float64, and raw with raw_type.");
  }

  WirePoints wire;
  int64_t count = 0;
  if (raw) {
    const int64_t size = SizeOf(points.raw_type());
    if (size == 0) return malformed(".raw needs a raw_type, such as DATA_TYPE_FLOAT32.");
    if (std::ssize(points.raw()) % size != 0) {
      return malformed(".raw has ", points.raw().size(), " bytes, which must be a multiple of ",
                       size, " for ", v1::DataType_Name(points.raw_type()), ".");
    }
    wire.data_ = points.raw().data();
    wire.type_ = points.raw_type();
    count = std::ssize(points.raw()) / size;
  } else if (!points.float64().empty()) {
    wire.data_ = points.float64().data();
    wire.type_ = v1::DATA_TYPE_FLOAT64;
    count = points.float64_size();
  } else {
    wire.data_ = points.float32().data();
    count = points.float32_size();
  }
  if (count % points.dimension() != 0) {
    return malformed(" has ", count, " values, which must be a multiple of its dimension, ",
                     points.dimension(), ".");
  }
  wire.dim_ = points.dimension();
  wire.rows_ = count / wire.dim_;
  return wire;
}

kernels::DataType WirePoints::natural_type() const {
  return type_ == v1::DATA_TYPE_FLOAT32 || SizeOf(type_) < 4 ? kernels::DataType::kFloat32
                                                             : kernels::DataType::kFloat64;
}

absl::StatusOr<HostRows> WirePoints::As(kernels::DataType type, Budget& budget,
                                        int64_t first_row) const {
  const bool single = type == kernels::DataType::kFloat32;
  if (type_ == (single ? v1::DATA_TYPE_FLOAT32 : v1::DATA_TYPE_FLOAT64) &&
      reinterpret_cast<uintptr_t>(data_) % kernels::SizeOf(type) == 0) {
    return HostRows{.view = {data_, type, rows_, dim_}};
  }

  VERNIER_ASSIGN_OR_RETURN(HostRows host, HostRows::Allocate(type, rows_, dim_, budget));
  std::optional<Rounded> rounded;
  WithWireType(type_, [&]<typename From>(From) {
    kernels::WithType(type, [&]<typename To>(To) {
      rounded = Convert<From>(data_, rows_ * dim_, reinterpret_cast<To*>(host.storage.get()));
    });
  });
  if (!rounded) return host;
  return Error(v1::ERROR_REASON_LOSS_OF_PRECISION, "The value at row ",
               first_row + rounded->index / dim_, ", column ", rounded->index % dim_, " is ",
               absl::StrFormat("%.17g", rounded->value),
               ", which float32 cannot hold; round it yourself, or create the set as float64.");
}

absl::Status CheckDimension(int dim, const std::string& field) {
  if (dim >= 1 && dim <= kernels::kMaxDimension) return absl::OkStatus();
  return InvalidField(field, ".dimension is ", dim, ", and must be from 1 to ",
                      kernels::kMaxDimension, ".");
}

}  // namespace vernier::server
