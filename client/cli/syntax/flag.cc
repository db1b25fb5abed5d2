#include "client/cli/syntax/flag.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace vernier::cli {

std::vector<Flag> FlagsOf(const std::vector<FlagGroup>& groups) {
  std::vector<Flag> flags;
  for (const FlagGroup& group : groups) {
    flags.insert(flags.end(), group.flags.begin(), group.flags.end());
  }
  return flags;
}

const Flag* FindFlag(const std::vector<Flag>& flags, std::string_view spelling) {
  const auto found = std::ranges::find_if(flags, [&](const Flag& flag) {
    return !flag.is_operand() && std::ranges::count(flag.Spellings(), spelling) > 0;
  });
  return found == flags.end() ? nullptr : &*found;
}

Value Switch(bool& target) {
  return Switch([&target] { target = true; });
}

Value Switch(std::function<void()> action) {
  return {.store = [action = std::move(action)](const std::string& /*text*/) {
    action();
    return absl::OkStatus();
  }};
}

Value Text(const char* name, std::string& target) {
  return {name, [&target](const std::string& text) {
            target = text;
            return absl::OkStatus();
          }};
}

Value List(const char* name, std::vector<std::string>& target) {
  const auto store = [&target](const std::string& text) {
    target.push_back(text);
    return absl::OkStatus();
  };
  return {.name = name, .store = store, .many = true};
}

Value Character(std::string& target) {
  return {
      "C", [&target](const std::string& text) {
        target = text;
        if (text.size() == 1) return absl::OkStatus();
        return absl::InvalidArgumentError(internal::Quote(text) + " is not one ASCII character");
      }};
}

Value OrFile(Value value) {
  value.files = true;
  return value;
}

Value OrSet(Value value) {
  value.sets = true;
  return value;
}

absl::StatusOr<int64_t> ParseWhole(const std::string& text, int64_t least, int64_t most) {
  const std::optional<int64_t> number = internal::ParseNumber<int64_t>(text);
  if (number && *number >= least && *number <= most) return *number;
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is not a whole number from %d to %s", internal::Quote(text), least,
                      most == INT64_MAX ? "2^63 - 1" : std::to_string(most)));
}

absl::StatusOr<double> ParseBounded(const std::string& text, double least, double most) {
  const std::optional<double> number = internal::ParseNumber<double>(text);
  if (number && *number >= least && *number <= most) return *number;
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is not a number from %g to %g", internal::Quote(text), least, most));
}

Value OneOf(const char* name, std::vector<std::string> words, std::function<void(size_t)> choose) {
  auto store = [words, choose = std::move(choose)](const std::string& text) {
    const auto word = std::ranges::find(words, text);
    if (word == words.end()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "%s is not one of these: %s", internal::Quote(text), internal::Join(words, " ")));
    }
    choose(word - words.begin());
    return absl::OkStatus();
  };
  return {.name = name, .store = std::move(store), .choices = std::move(words)};
}

Value OneOf(const char* name, std::vector<std::string> words, std::string& target) {
  auto choose = [words, &target](size_t index) { target = words[index]; };
  return OneOf(name, std::move(words), std::move(choose));
}

}  // namespace vernier::cli
