// The `vernier` command.
#include <csignal>
#include <cstdlib>
#include <exception>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/advice.h"
#include "client/cli/arguments.h"
#include "client/cli/commands.h"
#include "client/cli/connect.h"
#include "client/cli/output_file.h"
#include "client/cli/syntax/completion.h"
#include "client/cli/syntax/parse.h"
#include "client/cli/terminal.h"
#include "client/cli/undo.h"
#include "client/client.h"
#include "grpc/support/log.h"
#include "grpcpp/version_info.h"

namespace vernier::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;

absl::Status Run(const Arguments& arguments) {
  if (arguments.command == Command::kCompletion) return Print(CompletionScript(arguments.shell));
  const Client client(AddressOf(arguments), ClientOptionsOf(arguments));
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
    case Command::kStats: return Stats(client, arguments);
    case Command::kBench: return Bench(client, arguments);
    case Command::kList: case Command::kCompletion: break;
  }  // clang-format on
  return List(client, arguments);
}

// Says what went wrong, if anything did, and gives the status to exit with.
int Report(const absl::Status& outcome, const std::string& advice = "", int failure = kFailure) {
  HaltIfInterrupted();  // Which may be the cause.
  if (outcome.ok()) return 0;
  if (outcome == ReaderHasLeft()) return 128 + SIGPIPE;
  Say("vernier: " + std::string(outcome.message()));
  if (!advice.empty()) Say(advice);
  return failure;
}

// Its log only repeats what a failure says.
void SilenceGrpc() {
  if (std::getenv("GRPC_VERBOSITY") != nullptr) return;
  setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);
#if GRPC_CPP_VERSION_MINOR < 65
  // That comes too late for Debian's 1.51.
  gpr_set_log_function([](gpr_log_func_args* /*record*/) {});
#endif
}

int Main(const std::vector<std::string>& words) {
  SilenceGrpc();
  UndoOnInterrupt();
  std::signal(SIGPIPE, SIG_IGN);  // So that `| head` ends the command through its clean-up.
  if (words.size() == 2 && words[0] == kCompleteRequest) return Report(Print(Complete(words[1])));

  const absl::StatusOr<std::variant<Arguments, Page>> parsed = ParseArguments(words);
  if (!parsed.ok()) return Report(parsed.status(), "", kUsageError);
  if (const Page* page = std::get_if<Page>(&*parsed)) return Report(Print(page->text));
  const auto& arguments = std::get<Arguments>(*parsed);
  const absl::Status outcome = Run(arguments);
  return Report(outcome, AdviceFor(outcome, arguments));
}

}  // namespace
}  // namespace vernier::cli

int main(int argc, char** argv) {
  try {
    return vernier::cli::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return vernier::cli::Report(absl::UnknownError(error.what()));
  }
}
