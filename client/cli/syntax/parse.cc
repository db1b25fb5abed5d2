// Only this file includes CLI11, which is slow to compile.
#include "client/cli/syntax/parse.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/str_format.h"
#include "client/cli/syntax/help.h"
#include "client/cli/syntax/syntax.h"
#include "client/internal/status_macros.h"

namespace vernier::cli {
namespace {

// CLI11 reads a word such as [a,b] as two, which would have `remove` delete the wrong points. So
// it gets such a word behind a character that no argument can hold.
std::string Shield(const std::string& word) { return word.starts_with('[') ? '\0' + word : word; }
std::string Unshield(const std::string& word) {
  return word.substr(word.starts_with('\0') ? 1 : 0);
}

// Gives an option for each flag.
std::vector<CLI::Option*> Declare(const std::vector<Flag>& flags, CLI::App& app) {
  std::vector<CLI::Option*> options;
  for (const Flag& flag : flags) {
    CLI::Option* option = flag.is_switch() ? app.add_flag(flag.names) : app.add_option(flag.names);
    if (flag.value.many) option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (flag.value.many && flag.is_operand()) option->expected(1, -1)->allow_extra_args();
    option->type_name(flag.value.name)->required(flag.required)->envname(flag.variable);
    options.push_back(option);
  }
  for (size_t i = 0; i < flags.size(); ++i) {
    for (const std::string& other : flags[i].excludes) options[i]->excludes(app.get_option(other));
    for (const std::string& other : flags[i].needs) options[i]->needs(app.get_option(other));
  }
  return options;
}

absl::Status Store(const Flag& flag, const CLI::Option& option) {
  if (flag.is_switch()) {
    bool on = false;
    if (option.count() > 0 && !CLI::detail::lexical_cast(option.results().back(), on)) {
      return absl::InvalidArgumentError("the value is neither true nor false");
    }
    return on ? flag.value.store("") : absl::OkStatus();
  }
  for (const std::string& result : option.results()) {
    const std::string word = Unshield(result);
    for (const std::string& text :
         flag.value.many && !flag.is_operand() ? internal::Split(word, ',') : std::vector{word}) {
      // An unset shell variable must not read as a flag that was left out.
      if (text.empty()) return absl::InvalidArgumentError("the value is empty");
      VERNIER_RETURN_IF_ERROR(flag.value.store(text));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckLeftovers(std::vector<std::string> words, const std::vector<Flag>& flags) {
  std::erase(words, "--");
  if (words.empty()) return absl::OkStatus();
  const std::string word = Unshield(words.front());
  if (word.size() < 2 || !word.starts_with('-')) {
    return absl::InvalidArgumentError(internal::Quote(word) + " is one argument too many");
  }
  std::vector<std::string> known;
  for (const Flag& flag : flags) {
    if (!flag.is_operand()) std::ranges::move(flag.Spellings(), std::back_inserter(known));
  }
  const std::string name = word.substr(0, word.find('='));
  return absl::InvalidArgumentError("there is no flag " + internal::Quote(name) +
                                    Suggest(name, known));
}

// Stores the values of `words`, and says whether they ask for help instead.
absl::StatusOr<bool> ParseFlags(const std::vector<Flag>& flags, std::vector<std::string> words) {
  CLI::App app;
  app.allow_extras();
  const std::vector<CLI::Option*> options = Declare(flags, app);
  std::ranges::transform(words, words.begin(), Shield);
  std::ranges::reverse(words);  // As CLI11 takes them.
  absl::Status parsed;
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return true;
  } catch (const CLI::ParseError& error) {
    parsed = absl::InvalidArgumentError(error.what());
  }
  VERNIER_RETURN_IF_ERROR(CheckLeftovers(app.remaining(), flags));  // The likelier cause.
  VERNIER_RETURN_IF_ERROR(parsed);
  for (size_t i = 0; i < flags.size(); ++i) {
    if (const absl::Status stored = Store(flags[i], *options[i]); !stored.ok()) {
      return absl::InvalidArgumentError(
          absl::StrFormat("%s: %s", flags[i].Spellings().back(), stored.message()));
    }
  }
  return false;
}

absl::StatusOr<const CommandSyntax*> FindCommand(const std::vector<CommandSyntax>& commands,
                                                 const std::string& name) {
  std::vector<std::string> known;
  for (const CommandSyntax& command : commands) {
    if (command.name == name) return &command;
    known.push_back(command.name);
  }
  return absl::InvalidArgumentError(absl::StrFormat("there is no command %s%s\nThey are %s.",
                                                    internal::Quote(name), Suggest(name, known),
                                                    internal::Join(known, ", ")));
}

}  // namespace

std::optional<size_t> FindCommandWord(std::span<const std::string> words) {
  Arguments unused;
  const std::vector<Flag> common = CommonFlags(unused).flags;
  for (size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with('-')) return i;
    const Flag* flag = FindFlag(common, words[i]);
    if (flag != nullptr && !flag->is_switch()) ++i;
  }
  return std::nullopt;
}

absl::StatusOr<std::variant<Arguments, Page>> ParseArguments(std::span<const std::string> words) {
  Arguments arguments;
  const std::vector<CommandSyntax> commands = AllCommands(arguments);
  std::vector<std::string> rest(words.begin(), words.end());
  if (!rest.empty() && rest.front() == "help") rest.front() = "--help";
  const auto has = [&](const char* flag) { return std::ranges::count(rest, flag) > 0; };

  const std::optional<size_t> place = FindCommandWord(rest);
  if (!place) {
    if (has("--version")) return Page{"vernier " VERNIER_VERSION "\n"};
    const std::string overview = Overview(commands, CommonFlags(arguments));
    if (has("--help") || has("-h")) return Page{overview};
    return absl::InvalidArgumentError("name a command\n\n" +
                                      overview.substr(0, overview.size() - 1));
  }
  VERNIER_ASSIGN_OR_RETURN(const CommandSyntax* command, FindCommand(commands, rest[*place]));
  arguments.command = command->command;
  rest.erase(rest.begin() + *place);

  const absl::StatusOr<bool> wants_help = ParseFlags(FlagsOf(command->groups), std::move(rest));
  if (!wants_help.ok()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s\nUsage: %s\n`vernier %s --help` has the flags, and examples.",
                        wants_help.status().message(), UsageOf(*command), command->name));
  }
  if (*wants_help) return Page{HelpOf(*command)};
  return arguments;
}

}  // namespace vernier::cli
