// What --help prints, and what to say of a word that was mistyped.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "client/cli/syntax/flag.h"

namespace vernier::cli {

std::string Overview(std::span<const CommandSyntax> commands, const FlagGroup& common);
std::string HelpOf(const CommandSyntax& command);

// Such as "vernier knn SET [QUERIES] -k K [FLAG...]".
std::string UsageOf(const CommandSyntax& command);

// ": did you mean X?" if one of `known` is nearly `word`, and otherwise nothing.
std::string Suggest(std::string_view word, std::span<const std::string> known);

}  // namespace vernier::cli
