#include "client/internal/sockets.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/errors.h"
#include "grpc/grpc.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "vernier/v1/errors.pb.h"

namespace vernier::internal {
namespace {

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  // Never released: after a blocked write, gRPC 1.51 takes ten seconds to shut itself down.
  static std::once_flag once;
  std::call_once(once, grpc_init);

  grpc::ChannelArguments arguments;
  // Otherwise all the channels of a process share one socket.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Calls fail at once between attempts to reconnect, which by default grow two minutes apart.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // gRPC would send even these to $http_proxy.
  if (address.starts_with("127.") || address.starts_with("localhost:") ||
      address.starts_with("[::1]:")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

Sockets::Sockets(std::string address, int count)
    : address_(std::move(address)), sockets_(std::max(count, 1)) {
  for (Socket& socket : sockets_) {
    socket.channel = OpenChannel(address_);
    socket.stub = v1::VernierService::NewStub(socket.channel);
  }
}

Call::Call(std::shared_ptr<Sockets> sockets, absl::Time deadline) : sockets_(std::move(sockets)) {
  std::vector<Sockets::Socket>& all = sockets_->sockets_;
  // Calls that start together must not all take the socket that each saw idle.
  for (int calls = -1; !socket().calls.compare_exchange_weak(calls, calls + 1);) {
    calls = all[index_ = 0].calls;
    for (int i = 1; i < std::ssize(all) && calls > 0; ++i) {
      if (const int others = all[i].calls; others < calls) {
        calls = others;
        index_ = i;
      }
    }
  }
  if (deadline != absl::InfiniteFuture()) context_.set_deadline(absl::ToChronoTime(deadline));
}

absl::Status Call::Translate(const grpc::Status& status) const {
  if (status.ok()) return absl::OkStatus();
  v1::ErrorStatus error;
  if (error.ParseFromString(status.error_details()) && error.details_size() > 0) {
    return FromServer(error);
  }

  const std::string& address = sockets_->address_;
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  switch (code) {
    case absl::StatusCode::kUnavailable:
      return {code, absl::StrFormat("no server answers at %s: start vernier-server, or check the "
                                    "address (%s)",
                                    address, status.error_message())};
    case absl::StatusCode::kUnimplemented:
      return {code, absl::StrFormat("the server at %s is not Vernier, or is too old", address)};
    case absl::StatusCode::kDeadlineExceeded:
      return {code, absl::StrFormat("the call to %s did not end within its timeout", address)};
    case absl::StatusCode::kCancelled:
      return {code, absl::StrFormat("the server at %s cancelled the call: it is stopping, or this "
                                    "end paused for longer than its --stall-timeout",
                                    address)};
    default:
      return {code, status.error_message()};
  }
}

}  // namespace vernier::internal
