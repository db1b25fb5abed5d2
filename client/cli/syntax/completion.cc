#include "client/cli/syntax/completion.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "client/cli/connect.h"
#include "client/cli/syntax/parse.h"
#include "client/cli/syntax/syntax.h"

namespace vernier::cli {
namespace {

constexpr std::string_view kBash = R"sh(# Completes the vernier command in bash.
_vernier() {
  local typed=${COMP_LINE:0:COMP_POINT} reply line before=
  mapfile -t reply < <("${1/#\~/$HOME}" __complete "$typed" 2>/dev/null)
  # bash replaces only $2, which follows an open quote or a break such as = or :.
  [[ ${reply[1]-} == *"$2" ]] && before=${reply[1]%"$2"}
  COMPREPLY=()
  for line in "${reply[@]:2}"; do
    line=${line%%$'\t'*} line=${line#"$before"}
    case ${typed%"$2"} in
      *\') line=${line//\'/\'\\\'\'} ;;
      *\") line=$(sed 's/[\\"$`]/\\&/g' <<<"$line") ;;
      *) printf -v line %q "$line" && line=${line//\\,/,} ;;
    esac
    COMPREPLY+=("$line")
  done
  [[ ${reply[0]-} != files ]] || compopt -o default 2>/dev/null
  return 0
}
complete -F _vernier vernier
)sh";

constexpr std::string_view kZsh = R"sh(#compdef vernier
_vernier() {
  local -a reply offers
  local line="${words[1,CURRENT-1]} $QIPREFIX$PREFIX" result=1
  reply=("${(@f)$(${~words[1]} __complete "$line" 2>/dev/null)}")
  for line in "${(@)reply[3,-1]}"; do
    line=${${line//\\/\\\\}//:/\\:}
    offers+=("${line/$'\t'/:}")
  done
  _describe vernier offers && result=0
  if [[ $reply[1] == files ]]; then
    compset -P '--[a-z-]#='
    _files && result=0
  fi
  return result
}
if [[ $funcstack[1] == _vernier ]]; then _vernier "$@"; else compdef _vernier vernier; fi
)sh";

constexpr std::string_view kFish = R"sh(# Completes the vernier command in fish.
function __vernier_complete
    set -l program (commandline -opc)[1]
    set -l reply ($program __complete (commandline -pc | string collect) 2>/dev/null)
    string join \n -- $reply[3..]
    if test "$reply[1]" = files
        __fish_complete_path (commandline -ct)
    end
end
complete -c vernier -f -a '(__vernier_complete)'
)sh";

// The words of a line, without their quotes. The last is the one being typed, and may be empty.
std::vector<std::string> SplitWords(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '\\' && quote != '\'') {
      ++i;
      if (i < line.size() && line[i] != '\n') words.back() += line[i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote != 0 || (c != ' ' && c != '\t' && c != '\n')) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

// What the finished words of a line say.
struct Reading {
  const Flag* pending = nullptr;  // Whose value is next.
  size_t operands = 0;
  std::vector<std::string> connection;  // The words that say how to reach the server.
};

Reading Read(std::span<const std::string> words, const std::vector<Flag>& flags) {
  Reading reading;
  for (const std::string& word : words) {
    const Flag* flag = std::exchange(reading.pending, nullptr);
    if (flag == nullptr && word.size() > 1 && word.starts_with('-')) {
      const size_t equals = word.find('=');
      flag = FindFlag(flags, word.substr(0, equals));
      if (flag != nullptr && !flag->is_switch() && equals == std::string::npos) {
        reading.pending = flag;
      }
    } else if (flag == nullptr) {
      ++reading.operands;
    }
    if (flag != nullptr && !flag->variable.empty()) reading.connection.push_back(word);
  }
  return reading;
}

// None if the server does not answer at once.
std::vector<std::string> SetNames(std::vector<std::string> connection) {
  connection.insert(connection.begin(), "list");
  const auto parsed = ParseArguments(connection);
  const Arguments* arguments = parsed.ok() ? std::get_if<Arguments>(&*parsed) : nullptr;
  if (arguments == nullptr) return {};
  ClientOptions options = ClientOptionsOf(*arguments);
  options.timeout = absl::Seconds(2);
  options.retry.max_attempts = 1;
  std::vector<std::string> names;
  for (const SetInfo& set :
       Client(AddressOf(*arguments), options).ListSets().value_or(std::vector<SetInfo>())) {
    names.push_back(set.name);
  }
  return names;
}

class Offers {
 public:
  explicit Offers(std::string typed) : typed_(std::move(typed)) {}

  void Add(const std::string& word, const std::string& description = "") {
    if (!word.starts_with(typed_) || word.find_first_of("\t\n") != std::string::npos) return;
    lines_ += word + (description.empty() ? "" : "\t" + description) + "\n";
  }

  // The value starts at `start` in the word that is being typed.
  void AddValues(const Flag& flag, size_t start, const Reading& reading) {
    const Value& value = flag.value;
    files_ = value.files;
    if (value.many) start = std::max(start, typed_.rfind(',') + 1);
    const std::string before = typed_.substr(0, start);
    for (const std::string& choice : value.choices) Add(before + choice);

    const bool marked = typed_.substr(start).starts_with('@');
    if (!value.sets || (flag.names == "QUERIES" && !marked)) return;
    const std::string prefix = before + (marked ? "@" : "");
    for (const std::string& name : SetNames(reading.connection)) Add(prefix + name);
  }

  std::string Text() const { return (files_ ? "files\n" : "words\n") + typed_ + "\n" + lines_; }

 private:
  std::string typed_;
  std::string lines_;
  bool files_ = false;
};

const Flag* OperandAt(size_t index, const std::vector<Flag>& flags) {
  for (const Flag& flag : flags) {
    if (flag.is_operand() && (flag.value.many || index-- == 0)) return &flag;
  }
  return nullptr;
}

}  // namespace

std::string CompletionScript(std::string_view shell) {
  return std::string(shell == "bash" ? kBash : shell == "zsh" ? kZsh : kFish);
}

std::string Complete(std::string_view line) {
  std::vector<std::string> words = SplitWords(line);
  const std::string typed = words.back();
  Offers offers(typed);
  if (words.size() < 2 || typed.find('\n') != std::string::npos) return Offers("").Text();
  words = {words.begin() + 1, words.end() - 1};

  Arguments unused;
  const std::vector<CommandSyntax> commands = AllCommands(unused);
  std::vector<Flag> flags = CommonFlags(unused).flags;
  const std::optional<size_t> place = FindCommandWord(words);
  if (place) {
    const auto command = std::ranges::find(commands, words[*place], &CommandSyntax::name);
    if (command == commands.end()) return offers.Text();
    flags = FlagsOf(command->groups);
    words.erase(words.begin() + *place);
  }

  const Reading reading = Read(words, flags);
  const size_t equals = typed.find('=');
  if (reading.pending != nullptr) {
    offers.AddValues(*reading.pending, 0, reading);
  } else if (const Flag* flag = FindFlag(flags, typed.substr(0, equals));
             flag != nullptr && equals != std::string::npos) {
    offers.AddValues(*flag, equals + 1, reading);
  } else if (typed.starts_with('-')) {
    for (const Flag& each : flags) {
      for (const std::string& spelling : each.Spellings()) offers.Add(spelling, each.help);
    }
    offers.Add("--help", "Show the flags, and examples");
  } else if (!place) {
    for (const CommandSyntax& command : commands) offers.Add(command.name, command.summary);
  } else if (const Flag* operand = OperandAt(reading.operands, flags)) {
    offers.AddValues(*operand, 0, reading);
  }
  return offers.Text();
}

}  // namespace vernier::cli
