#include "client/internal/id_wire.h"

#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/cells.h"

namespace vernier::internal {

absl::Status CheckText(std::span<const std::string> texts) {
  for (const std::string& text : texts) {
    if (!io::IsUtf8(text)) {
      return absl::InvalidArgumentError("names, ids and labels are UTF-8, which " + Quote(text) +
                                        " is not");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckIds(IdsView ids) {
  if (ids.ids.empty() || ids.string_ids.empty()) return CheckText(ids.string_ids);
  return absl::InvalidArgumentError("a list has int64 ids or string ids, but not both");
}

absl::Status CheckFilter(const Filter& filter) {
  for (const Labels* labels : {&filter.any_labels, &filter.all_labels, &filter.no_labels}) {
    VERNIER_RETURN_IF_ERROR(CheckText(*labels));
  }
  if (filter.allowed) VERNIER_RETURN_IF_ERROR(CheckIds(*filter.allowed));
  return CheckIds(filter.denied);
}

int64_t TextBytes(std::span<const std::string> texts) {
  constexpr int64_t kKeyAndLength = 3;  // Of any text that the server takes.
  int64_t bytes = 0;
  for (const std::string& text : texts) bytes += kKeyAndLength + std::ssize(text);
  return bytes;
}

int64_t WireBytes(IdsView ids) {
  return std::ssize(std::as_bytes(ids.ids)) + TextBytes(ids.string_ids);
}

void Encode(const Filter& filter, v1::Filter& out) {
  out.mutable_any_labels()->Assign(filter.any_labels.begin(), filter.any_labels.end());
  out.mutable_all_labels()->Assign(filter.all_labels.begin(), filter.all_labels.end());
  out.mutable_no_labels()->Assign(filter.no_labels.begin(), filter.no_labels.end());
  if (filter.allowed) EncodeIds(*filter.allowed, *out.mutable_allowed());
  if (!filter.denied.empty()) EncodeIds(filter.denied, *out.mutable_denied());
}

}  // namespace vernier::internal
