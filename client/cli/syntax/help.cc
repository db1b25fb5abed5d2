#include "client/cli/syntax/help.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"

namespace vernier::cli {
namespace {

constexpr size_t kWidth = 80;
constexpr size_t kFlagWidth = 25;
constexpr size_t kCommandWidth = 14;

// `term`, and beside it `text`, wrapped so that each of its lines starts at `indent`.
std::string Entry(const std::string& term, const std::string& text, size_t indent) {
  std::string lines;
  std::string line = "  " + term;
  if (line.size() + 2 > indent) lines = std::exchange(line, "") + "\n";
  for (const std::string& word : internal::Split(text, ' ')) {
    if (line.size() + 1 + word.size() > kWidth) lines += std::exchange(line, "") + "\n";
    line.resize(std::max(line.size() + 1, indent), ' ');
    line += word;
  }
  return lines + line + "\n";
}

std::string TermOf(const Flag& flag) {
  if (flag.is_operand()) return flag.names + (flag.value.many ? "..." : "");
  return internal::Join(flag.Spellings(), ", ") + (flag.is_switch() ? "" : " " + flag.value.name);
}

std::string Section(const FlagGroup& group) {
  std::string text = "\n" + group.title + ":\n";
  for (const Flag& flag : group.flags) {
    const std::string variable = flag.variable.empty() ? "" : " [$" + flag.variable + "]";
    text += Entry(TermOf(flag), flag.help + variable, kFlagWidth);
  }
  return text;
}

// How many characters must be added, dropped or changed.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t changed = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({changed, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string Overview(std::span<const CommandSyntax> commands, const FlagGroup& common) {
  std::string text =
      "Exact nearest-neighbour, radius, distance-matrix and reduction queries.\n\n"
      "Usage: vernier COMMAND [ARGUMENT...]\n\nCommands:\n";
  for (const CommandSyntax& command : commands) {
    text += Entry(command.name, command.summary, kCommandWidth);
  }
  return text +
         "\nExamples:\n"
         "  vernier-server &\n"
         "  vernier load cloud points.csv\n"
         "  vernier knn cloud queries.csv -k 10\n" +
         Section(common) +
         "\n`vernier COMMAND --help` has a command's own flags, and `vernier --version` the\n"
         "release.\n";
}

std::string HelpOf(const CommandSyntax& command) {
  std::string text = command.summary + ".\n";
  if (!command.details.empty()) text += command.details + "\n";
  absl::StrAppendFormat(&text, "\nUsage: %s\n\nExamples:\n  %s\n", UsageOf(command),
                        internal::Join(command.examples, "\n  "));
  for (const FlagGroup& group : command.groups) text += Section(group);
  return text;
}

std::string UsageOf(const CommandSyntax& command) {
  std::string usage = "vernier " + command.name;
  bool has_more = false;
  for (const Flag& flag : FlagsOf(command.groups)) {
    if (flag.required) {
      usage += " " + TermOf(flag);
    } else if (flag.is_operand()) {
      usage += " [" + TermOf(flag) + "]";
    } else {
      has_more = true;
    }
  }
  return has_more ? usage + " [FLAG...]" : usage;
}

std::string Suggest(std::string_view word, std::span<const std::string> known) {
  constexpr size_t kMostSlips = 2;
  const auto distance = [word](const std::string& each) {
    const bool cut_short = word.size() > 3 && each.starts_with(word);
    return cut_short || std::ranges::is_permutation(word, each) ? 1 : EditDistance(word, each);
  };
  const auto best = std::ranges::min_element(known, {}, distance);
  if (best == known.end() || distance(*best) > std::min(kMostSlips, (word.size() - 1) / 2))
    return "";
  return ": did you mean " + *best + "?";
}

}  // namespace vernier::cli
