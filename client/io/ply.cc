#include "client/io/ply.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/lines.h"
#include "client/io/numbers.h"
#include "client/io/packed.h"
#include "client/io/ply_header.h"

namespace vernier::io {
namespace {

absl::Status CutShort(const PlyElement& element) {
  return absl::InvalidArgumentError(
      absl::StrFormat("the header promises %d of the element %s, but the file is cut short",
                      element.count, internal::Quote(element.name)));
}

bool IsLength(double value) {
  return value >= 0 && value <= UINT32_MAX && value == std::trunc(value);
}

// A body's Read appends the next instance of an element to `record`, without its lists.

// Each instance is a line, and each value becomes a double.
class TextBody {
 public:
  TextBody(Source& source, const PlyHeader& header) : lines_(source, kBlanks, header.lines + 1) {}

  absl::Status Read(const PlyElement& element, std::string& record) {
    while (!lines_.Next(line_)) {
      VERNIER_ASSIGN_OR_RETURN(const bool more, lines_.Advance());
      if (!more) return CutShort(element);
    }
    size_t next = 0;
    for (const PlyProperty& property : element.properties) {
      if (next >= line_.cells.size()) return Misfit(element);
      const std::string_view cell = line_.cells[next++];
      const std::optional<double> value = ParseReal(cell);
      if (!value || (property.length_type && !IsLength(*value))) {
        return absl::InvalidArgumentError(absl::StrFormat(
            "line %d, column %s: %s is not a %s", line_.line, internal::Quote(property.name),
            internal::Quote(cell), value ? "length" : "number"));
      }
      if (property.length_type) {
        next += static_cast<size_t>(*value);
      } else {
        record.append(reinterpret_cast<const char*>(&*value), sizeof(double));
      }
    }
    return next == line_.cells.size() && !line_.comment ? absl::OkStatus() : Misfit(element);
  }

 private:
  absl::Status Misfit(const PlyElement& element) const {
    return absl::InvalidArgumentError(
        absl::StrFormat("line %d does not have the values that the header lists for a %s",
                        line_.line, internal::Quote(element.name)));
  }

  RecordStream lines_;
  Record line_;
};

class BinaryBody {
 public:
  BinaryBody(Source& source, const PlyHeader& header)
      : source_(source), big_endian_(header.big_endian) {}

  absl::Status Read(const PlyElement& element, std::string& record) {
    for (const PlyProperty& property : element.properties) {
      const int64_t size = SizeOf(property.length_type.value_or(property.type));
      VERNIER_ASSIGN_OR_RETURN(const std::string_view bytes, source_.Take(size));
      if (std::ssize(bytes) < size) return CutShort(element);
      if (!property.length_type) {
        record += bytes;
        continue;
      }
      std::string stored(bytes);
      if (big_endian_) std::ranges::reverse(stored);
      const double length =
          PointsView(std::as_bytes(std::span(stored)), *property.length_type, 1).At(0, 0);
      if (!IsLength(length)) {
        return absl::InvalidArgumentError(
            absl::StrFormat("a list %s has the length %g", internal::Quote(property.name), length));
      }
      VERNIER_ASSIGN_OR_RETURN(const bool whole,
                               source_.Skip(static_cast<int64_t>(length) * SizeOf(property.type)));
      if (!whole) return CutShort(element);
    }
    return absl::OkStatus();
  }

 private:
  Source& source_;
  bool big_endian_;
};

template <typename Body>
absl::Status SkipElements(Body& body, std::span<const PlyElement> elements) {
  std::string ignored;
  for (const PlyElement& element : elements) {
    for (int64_t i = 0; i < element.count && !element.properties.empty(); ++i) {
      ignored.clear();
      VERNIER_RETURN_IF_ERROR(body.Read(element, ignored));
    }
  }
  return absl::OkStatus();
}

template <typename Body>
Blocks OneByOne(Body body, const PlyElement& vertex) {
  auto next = [body, vertex, left = vertex.count,
               block = std::string()]() mutable -> absl::StatusOr<std::string_view> {
    for (block.clear(); left > 0 && std::ssize(block) < kBatchBytes; --left) {
      VERNIER_RETURN_IF_ERROR(body.Read(vertex, block));
    }
    return block;
  };
  return {.next = next, .count = vertex.count};
}

}  // namespace

RowReaderOr OpenPly(Source& source, const ReadOptions& options) {
  VERNIER_ASSIGN_OR_RETURN(const PlyHeader header, ReadPlyHeader(source));
  const auto vertex = std::ranges::find(header.elements, "vertex", &PlyElement::name);
  if (vertex == header.elements.end()) {
    return absl::InvalidArgumentError("the PLY header has no element \"vertex\"");
  }

  Packed packed = {.big_endian = header.big_endian};
  for (const PlyProperty& property : vertex->properties) {
    if (property.length_type) continue;
    const Element element = ElementOf(header.ascii ? DataType::kFloat64 : property.type);
    packed.fields.push_back(
        {.name = property.name, .offset = packed.record_size, .element = element});
    packed.record_size += element.size;
  }
  if (packed.fields.empty()) return absl::InvalidArgumentError("its vertices have no coordinates");

  const std::span before(header.elements.begin(), vertex);
  if (header.ascii) {
    TextBody body(source, header);
    VERNIER_RETURN_IF_ERROR(SkipElements(body, before));
    packed.blocks = OneByOne(body, *vertex);
  } else {
    BinaryBody body(source, header);
    VERNIER_RETURN_IF_ERROR(SkipElements(body, before));
    const bool has_lists = packed.fields.size() < vertex->properties.size();
    VERNIER_ASSIGN_OR_RETURN(
        packed.blocks,
        has_lists ? OneByOne(body, *vertex)
                  : RowMajor(source, {.count = vertex->count, .size = packed.record_size}));
  }
  return OpenPacked(std::move(packed), options);
}

}  // namespace vernier::io
