#include "client/cli/advice.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/strings/match.h"
#include "client/errors.h"

namespace vernier::cli {
namespace {

struct Advice {
  std::string_view reason;
  std::string_view text;
};

constexpr auto kAdvice = std::to_array<Advice>({
    {"SET_NOT_FOUND", "`vernier list` shows the sets."},
    {"SET_EXISTS", "--append adds to it, and --replace replaces its points."},
    {"POINT_NOT_FOUND", "--allow takes ids that need not exist."},
    {"LOSS_OF_PRECISION", "--dtype float32 rounds the values first."},
    {"DIMENSION_MISMATCH", "--columns and --query-columns choose the coordinates."},
    {"UNDEFINED_DISTANCE", "Rows count from 0. Mend that one, or choose another --metric."},
    {"DUPLICATE_ID", "Rows count from 0. Give --id-column a column with no repeats."},
    {"REQUEST_ID_REUSED", "Give each write a --request-id of its own."},
    {"OUT_OF_MEMORY", "`vernier drop SET` frees memory, and --dtype float32 halves a float64 set."},
    {"TOO_MANY_SETS", "`vernier list` shows the sets, and `vernier drop SET` deletes one."},
    {"DISK_FULL", "`vernier drop SET` frees space, and a load with --ephemeral needs none."},
    {"SET_DAMAGED", "Restore its files, or `vernier drop` it and load it again."},
    {"READ_ONLY", "Give the writer as --server, and its replicas as --readers."},
    {"OVERLOADED", "Try again later. `vernier stats` shows how busy the server is."},
});

std::string_view ConnectionAdvice(const absl::Status& failure, const Arguments& arguments) {
  const SecurityOptions& security = arguments.client.security;
  if (absl::IsUnauthenticated(failure)) {
    return security.token_file.empty() ? "Put a token in a file, and name it with --token-file."
                                       : "Check that --token-file has one of this server's tokens.";
  }
  // The files that this command opens itself can be denied too.
  if (absl::IsPermissionDenied(failure) && absl::StrContains(failure.message(), "token")) {
    return "Give --token-file a write token. A query needs one only to make a temporary set.";
  }
  if (absl::IsFailedPrecondition(failure) && absl::StrContains(failure.message(), "clear text")) {
    return "Add --tls or --ca-file; or --allow-cleartext-token, on a network that you trust.";
  }
  if (absl::IsDeadlineExceeded(failure) && arguments.timeout_seconds) {
    return "A longer --timeout gives it more time.";
  }
  if (!absl::IsUnavailable(failure) || !ReasonOf(failure).empty()) return "";
  if (arguments.servers.empty()) {
    return "`vernier-server &` starts one here, and --server HOST:PORT names another.";
  }
  return "--server is its address. If it uses TLS, --ca-file, --server-name and --cert-file must "
         "suit it.";
}

}  // namespace

std::string AdviceFor(const absl::Status& failure, const Arguments& arguments) {
  const auto* found = std::ranges::find(kAdvice, ReasonOf(failure), &Advice::reason);
  return std::string(found == kAdvice.end() ? ConnectionAdvice(failure, arguments) : found->text);
}

}  // namespace vernier::cli
