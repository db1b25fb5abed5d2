#include "client/io/ply_header.h"

#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/row_reader.h"

namespace vernier::io {
namespace {

using Words = std::span<const std::string>;

// Each type has its C name and its sized one.
std::optional<DataType> TypeNamed(std::string_view name) {
  using enum DataType;
  constexpr auto kTypes =
      std::to_array<std::pair<std::string_view, DataType>>({{"char", kInt8},
                                                            {"uchar", kUint8},
                                                            {"short", kInt16},
                                                            {"ushort", kUint16},
                                                            {"int", kInt32},
                                                            {"uint", kUint32},
                                                            {"float", kFloat32},
                                                            {"double", kFloat64}});
  for (const auto& [c_name, type] : kTypes) {
    if (name == c_name || name == NameOf(type)) return type;
  }
  return std::nullopt;
}

// Each of these takes the words after its keyword, and says whether they are well formed.
bool ParseFormat(Words words, PlyHeader& header) {
  if (words.size() != 2 || internal::ParseNumber<double>(words[1]) != 1) return false;
  header.ascii = words[0] == "ascii";
  header.big_endian = words[0] == "binary_big_endian";
  return header.ascii || header.big_endian || words[0] == "binary_little_endian";
}

bool ParseElement(Words words, PlyHeader& header) {
  if (words.size() != 2) return false;
  const int64_t count = internal::ParseNumber<int64_t>(words[1]).value_or(-1);
  header.elements.push_back({.name = words[0], .count = count});
  return count >= 0;
}

bool ParseProperty(Words words, PlyHeader& header) {
  PlyProperty property;
  if (words.size() == 4 && words[0] == "list") {
    property.length_type = TypeNamed(words[1]);
    if (!property.length_type) return false;
    words = words.subspan(2);
  }
  if (words.size() != 2 || header.elements.empty() || !TypeNamed(words[0])) return false;
  property.type = *TypeNamed(words[0]);
  property.name = words[1];
  header.elements.back().properties.push_back(property);
  return true;
}

bool ParseLine(std::string_view keyword, Words words, PlyHeader& header) {
  if (keyword == "format") return ParseFormat(words, header);
  if (keyword == "element") return ParseElement(words, header);
  if (keyword == "property") return ParseProperty(words, header);
  return keyword == "comment" || keyword == "obj_info";
}

}  // namespace

absl::StatusOr<PlyHeader> ReadPlyHeader(Source& source) {
  VERNIER_ASSIGN_OR_RETURN(const std::string_view text, source.Peek(kBatchBytes));
  if (!text.starts_with("ply")) {
    return absl::InvalidArgumentError("this is not a PLY file: it does not start with \"ply\"");
  }
  // Any byte may start a binary body, so the first line says how the last one ends.
  const char line_end = text.starts_with("ply\r") && !text.starts_with("ply\r\n") ? '\r' : '\n';

  PlyHeader header = {.lines = 1};
  bool has_format = false;
  for (size_t end = text.find(line_end); end != std::string_view::npos;) {
    const size_t start = end + 1;
    end = text.find(line_end, start);
    if (end == std::string_view::npos) break;
    ++header.lines;
    const std::vector<std::string> words = absl::StrSplit(
        std::string(text.substr(start, end - start)), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty()) continue;
    if (words[0] == "end_header") {
      if (!has_format) return absl::InvalidArgumentError("the PLY header has no format line");
      source.Seek(source.position() + end + 1);
      return header;
    }
    if (!ParseLine(words[0], Words(words).subspan(1), header)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("line %d: %s is not valid in a PLY 1.0 header", header.lines,
                          internal::Quote(internal::Join(words, " "))));
    }
    has_format |= words[0] == "format";
  }
  return absl::InvalidArgumentError("the PLY header has no end_header line");
}

}  // namespace vernier::io
