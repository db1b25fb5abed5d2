// The `vernier` command.
#include <csignal>
#include <cstdio>
#include <exception>
#include <string>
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

int Main(int argc, const char* const* argv) {
  const std::variant<Arguments, int> parsed = ParseArguments(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;

  UndoOnInterrupt();
  std::signal(SIGPIPE, SIG_IGN);  // So that `| head` ends the command through its clean-up.
  const absl::Status status = Run(std::get<Arguments>(parsed));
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
