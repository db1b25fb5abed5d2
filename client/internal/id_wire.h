// Ids, labels and filters, as the API's messages have them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/ids.h"
#include "vernier/v1/ids.pb.h"

namespace vernier::internal {

// INVALID_ARGUMENT for text that is not UTF-8. The server could not even parse its message, which
// on a pipeline would fail other queries too.
absl::Status CheckText(std::span<const std::string> texts);

// The same for string ids, and for a list that has ids of both kinds.
absl::Status CheckIds(IdsView ids);
absl::Status CheckFilter(const Filter& filter);

// At least what these add to a message.
int64_t TextBytes(std::span<const std::string> texts);
int64_t WireBytes(IdsView ids);

// `out` is a v1::IdList or a v1::Subset.
template <typename Message>
void EncodeIds(IdsView ids, Message& out) {
  out.mutable_ids()->Assign(ids.ids.begin(), ids.ids.end());
  out.mutable_string_ids()->Assign(ids.string_ids.begin(), ids.string_ids.end());
}

void Encode(const Filter& filter, v1::Filter& out);

inline std::vector<std::string> StringsOf(
    const google::protobuf::RepeatedPtrField<std::string>& field) {
  return {field.begin(), field.end()};
}

}  // namespace vernier::internal
