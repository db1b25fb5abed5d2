// Reads the command line.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"

namespace vernier::cli {

// The help or the version, which is all that was asked for.
struct Page {
  std::string text;
};

// `words` follow the program's name. A failure's message says what to type instead.
absl::StatusOr<std::variant<Arguments, Page>> ParseArguments(std::span<const std::string> words);

// The place of the command's name: the first word that is neither a flag nor a flag's value.
std::optional<size_t> FindCommandWord(std::span<const std::string> words);

}  // namespace vernier::cli
