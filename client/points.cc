#include "client/points.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace vernier {
namespace {

struct Half {
  uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const double sign = (bits >> 15) == 0 ? 1 : -1;
    if (exponent == 0) return sign * std::ldexp(fraction, -24);
    if (exponent < 31) return sign * std::ldexp(1024 + fraction, exponent - 25);
    return fraction == 0 ? sign * std::numeric_limits<double>::infinity() : std::nan("");
  }
};

// Calls `body` with a value of the C++ type that `type` names.
template <typename Body>
auto WithType(DataType type, const Body& body) {
  switch (type) {  // clang-format off
    case DataType::kFloat32: return body(float{});
    case DataType::kFloat64: break;
    case DataType::kFloat16: return body(Half{});
    case DataType::kInt8: return body(int8_t{});
    case DataType::kUint8: return body(uint8_t{});
    case DataType::kInt16: return body(int16_t{});
    case DataType::kUint16: return body(uint16_t{});
    case DataType::kInt32: return body(int32_t{});
    case DataType::kUint32: return body(uint32_t{});
  }  // clang-format on
  return body(double{});
}

template <typename T>
T Load(PointsView points, int64_t index) {
  T value;
  std::memcpy(&value, points.bytes().data() + index * sizeof(T), sizeof(T));
  return value;
}

// Builds a `rows` x `columns` matrix, whose each value is that of `points` at index(row, column).
template <typename Index>
Points Gather(PointsView points, int64_t rows, int64_t columns, const Index& index) {
  std::vector<std::byte> bytes(rows * columns * SizeOf(points.type()));
  WithType(points.type(), [&]<typename T>(T /*type*/) {
    constexpr int64_t kStrip = 64;  // Columns at a time, so that a transpose stays in cache.
    for (int64_t strip = 0; strip < columns; strip += kStrip) {
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = strip; column < std::min(strip + kStrip, columns); ++column) {
          const T value = Load<T>(points, index(row, column));
          std::memcpy(&bytes[(row * columns + column) * sizeof(T)], &value, sizeof(T));
        }
      }
    }
  });
  return {std::move(bytes), points.type(), columns};
}

template <typename Real>
std::vector<Real> Convert(PointsView points) {
  std::vector<Real> values(points.rows() * points.dimension());
  WithType(points.type(), [&]<typename T>(T /*type*/) {
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] = static_cast<Real>(static_cast<double>(Load<T>(points, i)));
    }
  });
  return values;
}

}  // namespace

int64_t SizeOf(DataType type) {
  return WithType(type, [](auto value) { return int64_t{sizeof(value)}; });
}

std::string_view NameOf(DataType type) {
  static constexpr std::array kNames = {"float32", "float64", "float16", "int8",  "uint8",
                                        "int16",   "uint16",  "int32",   "uint32"};
  return kNames.at(static_cast<size_t>(type));
}

DataType StorageFor(DataType type) {
  return type == DataType::kFloat32 || SizeOf(type) <= 2 ? DataType::kFloat32 : DataType::kFloat64;
}

double PointsView::At(int64_t row, int64_t column) const {
  return WithType(type_, [&]<typename T>(T /*type*/) {
    return static_cast<double>(Load<T>(*this, row * dimension_ + column));
  });
}

Points Transpose(PointsView points) {
  return Gather(points, points.dimension(), points.rows(),
                [&](int64_t row, int64_t column) { return column * points.dimension() + row; });
}

Points SelectColumns(PointsView points, std::span<const int64_t> columns) {
  return Gather(points, points.rows(), std::ssize(columns), [&](int64_t row, int64_t column) {
    return row * points.dimension() + columns[column];
  });
}

std::vector<double> ToFloat64(PointsView points) { return Convert<double>(points); }

absl::StatusOr<Points> RoundToFloat32(PointsView points) {
  std::vector<float> values = Convert<float>(points);
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (!std::isinf(values[i])) continue;
    const int64_t row = i / points.dimension();
    const int64_t column = i % points.dimension();
    return absl::OutOfRangeError(absl::StrFormat("row %d, column %d: %g is too large for float32",
                                                 row, column, points.At(row, column)));
  }
  return Points(std::move(values), points.dimension());
}

}  // namespace vernier
