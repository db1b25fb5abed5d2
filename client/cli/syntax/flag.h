// The commands and their flags, as data. The parser, the help and the shells' completion all read
// these same definitions.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::cli {

// What a flag takes, and where that goes.
struct Value {
  std::string name;  // As the help shows it. Empty for a switch, which takes nothing.
  // Keeps one value, or says what is wrong with it.
  std::function<absl::Status(const std::string&)> store;
  bool many = false;  // A flag takes a list between commas, and an operand any number of words.

  // What to offer for completion.
  std::vector<std::string> choices;
  bool files = false;
  bool sets = false;
};

// A flag, or an operand if its name has no dash.
struct Flag {
  bool is_operand() const { return !names.starts_with('-'); }
  bool is_switch() const { return !is_operand() && value.name.empty(); }
  std::vector<std::string> Spellings() const { return internal::Split(names, ','); }

  std::string names;  // Such as "-o,--output".
  Value value;
  std::string help;
  bool required = false;
  std::vector<std::string> excludes;  // Other flags of the command, by any of their names.
  std::vector<std::string> needs;
  std::string variable;  // Of the environment, which the flag overrides.
};

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;
};

struct CommandSyntax {
  Command command;
  std::string name;
  std::string summary;
  std::vector<FlagGroup> groups;
  std::string details;  // Prose, to follow the summary.
  std::vector<std::string> examples;
};

// The flags of all the groups, in order.
std::vector<Flag> FlagsOf(const std::vector<FlagGroup>& groups);

// Null if none has that spelling.
const Flag* FindFlag(const std::vector<Flag>& flags, std::string_view spelling);

// Kinds of value. Each refers to its `target`, which must outlive it.

Value Switch(bool& target);
Value Switch(std::function<void()> action);
Value Text(const char* name, std::string& target);
Value List(const char* name, std::vector<std::string>& target);
Value Character(std::string& target);

// The same value, with more to offer for completion.
Value OrFile(Value value);
Value OrSet(Value value);

// In decimal, even if it starts with 0.
absl::StatusOr<int64_t> ParseWhole(const std::string& text, int64_t least, int64_t most);
absl::StatusOr<double> ParseBounded(const std::string& text, double least, double most);

// A number, or a list of them if `target` is a vector.
template <typename Target, typename Parse>
Value Parsed(const char* name, Target& target, Parse parse) {
  constexpr bool kMany = requires { target.emplace_back(); };
  const auto store = [&target, parse](const std::string& text) -> absl::Status {
    VERNIER_ASSIGN_OR_RETURN(const auto number, parse(text));
    if constexpr (kMany) {
      target.push_back(number);
    } else {
      target = number;
    }
    return absl::OkStatus();
  };
  return {name, store, kMany};
}

template <typename Target>
Value Whole(const char* name, Target& target, int64_t least = 0,
            int64_t most = std::numeric_limits<int64_t>::max()) {
  return Parsed(name, target,
                [=](const std::string& text) { return ParseWhole(text, least, most); });
}

template <typename Target>
Value Real(const char* name, Target& target, double least, double most) {
  return Parsed(name, target,
                [=](const std::string& text) { return ParseBounded(text, least, most); });
}

// One of `words`. `choose` is told which.
Value OneOf(const char* name, std::vector<std::string> words, std::function<void(size_t)> choose);
Value OneOf(const char* name, std::vector<std::string> words, std::string& target);

// One of `words`, which stands for the value in the same place.
template <typename T, typename Target>
Value OneOf(const char* name, std::vector<std::string> words, Target& target,
            std::initializer_list<T> values) {
  return OneOf(name, std::move(words),
               [&target, all = std::vector<T>(values)](size_t index) { target = all[index]; });
}

}  // namespace vernier::cli
