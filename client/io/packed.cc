#include "client/io/packed.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/cells.h"
#include "client/io/columns.h"

namespace vernier::io {
namespace {

bool HasNames(const Packed& packed) { return !packed.fields.front().name.empty(); }

Field ColumnOf(const Packed& packed, int64_t column) {
  if (HasNames(packed)) return packed.fields[column];
  const Field& all = packed.fields.front();
  return {.offset = all.offset + column * all.element.size, .element = all.element};
}

// The fields of `columns`, with neighbours joined so that they are copied together.
std::vector<Field> Runs(const Packed& packed, std::span<const int64_t> columns) {
  std::vector<Field> runs;
  for (const int64_t column : columns) {
    const Field field = ColumnOf(packed, column);
    Field* last = runs.empty() ? nullptr : &runs.back();
    if (last != nullptr && last->element == field.element && last->IsPlain() && field.IsPlain() &&
        last->offset + last->count * last->element.size == field.offset) {
      ++last->count;
    } else {
      runs.push_back(field);
    }
  }
  return runs;
}

// Copies `rows` pieces of `size` bytes between two strided arrays.
void CopyRows(const void* from, int64_t from_stride, void* to, int64_t to_stride, int64_t size,
              int64_t rows) {
  const auto copy = [&](auto piece) {
    for (int64_t row = 0; row < rows; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_stride,
                  static_cast<const char*>(from) + row * from_stride, piece);
    }
  };
  if (from_stride == size && to_stride == size) {
    std::memcpy(to, from, rows * size);
  } else if (size == 4) {
    copy(std::integral_constant<size_t, 4>());
  } else if (size == 8) {
    copy(std::integral_constant<size_t, 8>());
  } else {
    copy(size);
  }
}

void SwapBytes(std::span<std::byte> bytes, int64_t size) {
  for (auto value = bytes.begin(); value != bytes.end(); value += size) {
    std::reverse(value, value + size);
  }
}

class PackedReader final : public RowReader {
 public:
  explicit PackedReader(Packed packed) : packed_(std::move(packed)) {}

  absl::Status Start(const ReadOptions& options) {
    if (!HasNames(packed_) && options.columns.empty() && options.id_column.empty() &&
        options.label_column.empty()) {
      runs_ = packed_.fields;
    } else {
      VERNIER_RETURN_IF_ERROR(Select(options));
    }
    const Element& element = runs_.front().element;
    keeps_type_ = element.type && std::ranges::all_of(runs_, [&](const Field& run) {
                    return run.element == element && run.IsPlain();
                  });
    if (keeps_type_) format.type = *element.type;
    for (const Field& run : runs_) format.dimension += run.count;
    return absl::OkStatus();
  }

  absl::StatusOr<PointBatch> Next() override {
    VERNIER_ASSIGN_OR_RETURN(block_, packed_.blocks.next());
    PointBatch batch;
    if (block_.empty()) return batch;
    VERNIER_ASSIGN_OR_RETURN(batch.points, keeps_type_ ? Copy() : Convert());
    if (id_) {
      VERNIER_ASSIGN_OR_RETURN(batch.ids, Ids());
    }
    if (label_) {
      VERNIER_ASSIGN_OR_RETURN(const std::vector<double> labels, Values(*label_));
      for (const double label : labels) batch.labels.push_back(Spell(label));
    }
    done_ += rows();
    return batch;
  }

  std::optional<double> progress() const override {
    if (!packed_.blocks.count) return std::nullopt;
    return static_cast<double>(done_) / std::max<int64_t>(*packed_.blocks.count, 1);
  }

 private:
  static bool IsWhole(double value) {
    return value == std::trunc(value) && std::abs(value) <= 0x1p53;
  }

  static std::string Spell(double value) {
    return IsWhole(value) ? std::to_string(static_cast<int64_t>(value))
                          : internal::FormatNumber(value);
  }

  int64_t rows() const { return std::ssize(block_) / packed_.record_size; }

  absl::Status Select(ReadOptions options) {
    std::vector<std::string_view> names;
    if (HasNames(packed_)) {
      for (const Field& field : packed_.fields) names.push_back(field.name);
    }
    const bool implied = options.columns.empty() && !names.empty();
    if (implied) {
      if (options.geographic) {
        return absl::InvalidArgumentError(
            "haversine takes latitude and then longitude, usually --columns y,x");
      }
      options.columns = {"x", "y"};
      if (std::ranges::count(names, Role::kZ, RoleOf) > 0) options.columns.emplace_back("z");
    }
    if (options.columns.empty()) options.columns = {"all"};

    const int64_t width = names.empty() ? packed_.fields.front().count : std::ssize(names);
    VERNIER_ASSIGN_OR_RETURN(const Selection selection, FindColumns(options, names, width));
    runs_ = Runs(packed_, selection.coordinates);
    if (selection.id) id_ = ColumnOf(packed_, *selection.id);
    if (selection.label) label_ = ColumnOf(packed_, *selection.label);
    if (!names.empty()) {
      for (const int64_t at : selection.coordinates) format.names.emplace_back(names[at]);
    }
    if (implied && names.size() > format.names.size()) {
      notes.push_back("took the columns " + internal::Join(format.names, ", ", internal::Quote));
    }
    return absl::OkStatus();
  }

  // The stored values of `runs`, which share a type, in the machine's byte order.
  std::vector<std::byte> Gather(std::span<const Field> runs, int64_t width) const {
    const int64_t size = runs.front().element.size;
    std::vector<std::byte> bytes(rows() * width * size);
    std::byte* out = bytes.data();
    for (const Field& run : runs) {
      CopyRows(&block_[run.offset], packed_.record_size, out, width * size, run.count * size,
               rows());
      out += run.count * size;
    }
    if (packed_.big_endian) SwapBytes(bytes, size);
    return bytes;
  }

  absl::StatusOr<std::vector<double>> Values(const Field& field) const {
    VERNIER_ASSIGN_OR_RETURN(std::vector<double> values,
                             Widen(field.element, Gather({&field, 1}, field.count)));
    if (field.IsPlain()) return values;
    for (double& value : values) {
      if (field.bits != 0) value = static_cast<int64_t>(value) & ((1 << field.bits) - 1);
      value *= field.scale;
      value += field.shift;
    }
    return values;
  }

  Points Copy() const { return {Gather(runs_, format.dimension), format.type, format.dimension}; }

  absl::StatusOr<Points> Convert() const {
    std::vector<double> points(rows() * format.dimension);
    double* out = points.data();
    for (const Field& run : runs_) {
      VERNIER_ASSIGN_OR_RETURN(const std::vector<double> values, Values(run));
      const int64_t size = run.count * sizeof(double);
      CopyRows(values.data(), size, out, format.dimension * sizeof(double), size, rows());
      out += run.count;
    }
    return Points(std::move(points), format.dimension);
  }

  absl::StatusOr<std::vector<int64_t>> Ids() const {
    VERNIER_ASSIGN_OR_RETURN(const std::vector<double> values, Values(*id_));
    std::vector<int64_t> ids;
    for (const double value : values) {
      if (!IsWhole(value)) {
        return absl::InvalidArgumentError(
            absl::StrFormat("row %d: %s", done_ + std::ssize(ids), NotAnIntegerId(Spell(value))));
      }
      ids.push_back(static_cast<int64_t>(value));
    }
    return ids;
  }

  Packed packed_;
  std::vector<Field> runs_;  // The coordinates.
  bool keeps_type_ = false;
  std::optional<Field> id_;
  std::optional<Field> label_;
  std::string_view block_;
  int64_t done_ = 0;  // Rows before the block.
};

}  // namespace

RowReaderOr OpenPacked(Packed packed, const ReadOptions& options) {
  auto reader = std::make_unique<PackedReader>(std::move(packed));
  VERNIER_RETURN_IF_ERROR(reader->Start(options));
  return reader;
}

}  // namespace vernier::io
