// Rows of coordinates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace vernier {

// Sets and matrices hold one of the first two. The server widens the others without loss.
enum class DataType : uint8_t {
  kFloat32,
  kFloat64,
  kFloat16,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
};

int64_t SizeOf(DataType type);
std::string_view NameOf(DataType type);  // As NumPy spells it: "float32".

// The narrower of float32 and float64 that holds every value of `type`.
DataType StorageFor(DataType type);

template <typename T>
consteval DataType DataTypeOf() {
  if constexpr (std::is_same_v<T, float>) return DataType::kFloat32;
  if constexpr (std::is_same_v<T, double>) return DataType::kFloat64;
  if constexpr (std::is_same_v<T, int8_t>) return DataType::kInt8;
  if constexpr (std::is_same_v<T, uint8_t>) return DataType::kUint8;
  if constexpr (std::is_same_v<T, int16_t>) return DataType::kInt16;
  if constexpr (std::is_same_v<T, uint16_t>) return DataType::kUint16;
  if constexpr (std::is_same_v<T, int32_t>) return DataType::kInt32;
  if constexpr (std::is_same_v<T, uint32_t>) return DataType::kUint32;
  throw "No DataType describes this type.";
}

// Row-major points that something else owns. They need no alignment.
class PointsView {
 public:
  PointsView() = default;
  PointsView(std::span<const std::byte> bytes, DataType type, int64_t dimension)
      : bytes_(bytes), type_(type), dimension_(dimension) {}

  // Views a vector, array or span of numbers as rows of `dimension`.
  template <std::ranges::contiguous_range Values>
  PointsView(const Values& values, int64_t dimension)
      : PointsView(std::as_bytes(std::span(values)),
                   DataTypeOf<std::ranges::range_value_t<Values>>(), dimension) {}

  std::span<const std::byte> bytes() const { return bytes_; }
  DataType type() const { return type_; }
  int64_t dimension() const { return dimension_; }
  int64_t row_bytes() const { return dimension_ * SizeOf(type_); }
  int64_t rows() const { return dimension_ > 0 ? std::ssize(bytes_) / row_bytes() : 0; }

  // One value, which float64 always holds exactly.
  double At(int64_t row, int64_t column) const;

  PointsView Slice(int64_t first, int64_t count) const {
    return {bytes_.subspan(first * row_bytes(), count * row_bytes()), type_, dimension_};
  }

 private:
  std::span<const std::byte> bytes_;
  DataType type_ = DataType::kFloat32;
  int64_t dimension_ = 0;
};

// A view that keeps its values alive. They are immutable, and copies share them.
class Points : public PointsView {
 public:
  Points() = default;
  Points(PointsView view, std::shared_ptr<const void> owner)
      : PointsView(view), owner_(std::move(owner)) {}

  template <typename T>
  Points(std::vector<T> values, int64_t dimension)
      : PointsView(values, dimension),
        owner_(std::make_shared<std::vector<T>>(std::move(values))) {}

  // Takes `bytes` as values of `type`.
  Points(std::vector<std::byte> bytes, DataType type, int64_t dimension)
      : PointsView(bytes, type, dimension),
        owner_(std::make_shared<std::vector<std::byte>>(std::move(bytes))) {}

 private:
  std::shared_ptr<const void> owner_;
};

// Makes each column a row. `points` has at least one row.
Points Transpose(PointsView points);

// Keeps the given columns, each of which exists, in the given order.
Points SelectColumns(PointsView points, std::span<const int64_t> columns);

// Every value, row after row.
std::vector<double> ToFloat64(PointsView points);

// Rounds each value to the nearest float32. OUT_OF_RANGE if one is too large for that.
absl::StatusOr<Points> RoundToFloat32(PointsView points);

}  // namespace vernier
