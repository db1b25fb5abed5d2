// Turns the flags that name ids and labels into values.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/ids.h"

namespace vernier::cli {

// Each of `words` is one id, as it stands. `flag` is for messages.
absl::StatusOr<IdList> ToIds(std::string_view flag, std::vector<std::string> words, IdType type);

// Ids between commas, or a file that holds one row or one column of them.
absl::StatusOr<IdList> ParseIds(const Arguments& arguments, std::string_view flag,
                                const std::string& text, IdType type);

// Labels between commas. None if `text` is empty.
absl::StatusOr<Labels> ParseLabels(std::string_view flag, const std::string& text);

// --any-labels, --all-labels, --no-labels, --allow and --deny.
absl::StatusOr<Filter> FilterOf(const Arguments& arguments, IdType type);

// --deny-per-query.
absl::StatusOr<std::vector<IdList>> DeniedPerQuery(const Arguments& arguments, IdType type);

}  // namespace vernier::cli
