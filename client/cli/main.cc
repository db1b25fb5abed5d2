// The `vernier` command.
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/cli/arguments.h"
#include "client/cli/commands.h"
#include "client/cli/inputs.h"
#include "client/cli/output.h"
#include "client/cli/undo.h"
#include "client/client.h"

namespace vernier::cli {
namespace {

absl::Status Run(const Arguments& arguments) {
  const Client client(arguments.server, ClientOptionsOf(arguments));
  switch (arguments.command) {  // clang-format off
    case Command::kLoad: return Load(client, arguments);
    case Command::kGet: return Get(client, arguments);
    case Command::kRemove: return Remove(client, arguments);
    case Command::kKnn: return Knn(client, arguments);
    case Command::kRadius: return Radius(client, arguments);
    case Command::kMatrix: return Matrix(client, arguments);
    case Command::kReduce: return Reduce(client, arguments);
    case Command::kDescribe: return Describe(client, arguments);
    case Command::kDrop: return Drop(client, arguments);
    case Command::kBench: return Bench(client, arguments);
    case Command::kList: break;
  }  // clang-format on
  return List(client, arguments);
}

const char* AdviceFor(const absl::Status& failure) {
  const std::string reason = ReasonOf(failure);
  if (reason == "SET_NOT_FOUND") return "`vernier list` shows the sets.\n";
  if (reason == "LOSS_OF_PRECISION") return "--dtype float32 rounds the values first.\n";
  return "";
}

// CLI11 reads a word such as [a,b] as two, which would have `remove` delete the wrong points.
absl::Status CheckIdWords(const Arguments& arguments, std::span<const char* const> words) {
  const auto is_list = [&](std::string_view word) {
    return word.starts_with('[') && word.ends_with(']') && word != arguments.set;
  };
  const bool takes_ids =
      arguments.command == Command::kGet || arguments.command == Command::kRemove;
  if (!takes_ids || !arguments.ids.empty() || std::ranges::none_of(words, is_list)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(R"(give an id in brackets as --ids '"[a,b]"')");
}

int Main(int argc, const char* const* argv) {
  const std::variant<Arguments, int> parsed = ParseArguments(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;

  UndoOnInterrupt();
  std::signal(SIGPIPE, SIG_IGN);  // So that `| head` ends the command through its clean-up.
  const auto& arguments = std::get<Arguments>(parsed);
  absl::Status status = CheckIdWords(arguments, std::span(argv, argc));
  if (status.ok()) status = Run(arguments);
  if (status.ok()) return 0;
  if (status == ReaderHasLeft()) return 128 + SIGPIPE;
  absl::FPrintF(stderr, "vernier: %s\n%s", status.message(), AdviceFor(status));
  return 1;
}

}  // namespace
}  // namespace vernier::cli

int main(int argc, char** argv) {
  try {
    return vernier::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    absl::FPrintF(stderr, "vernier: %s\n", error.what());
    return 1;
  }
}
