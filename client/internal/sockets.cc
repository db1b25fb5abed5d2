#include "client/internal/sockets.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/errors.h"
#include "client/internal/retry.h"
#include "grpc/grpc.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "vernier/v1/errors.pb.h"

namespace vernier::internal {
namespace {

std::shared_ptr<grpc::Channel> OpenChannel(const Target& target, const SecurityOptions& security,
                                           const Credentials::Pem& pem) {
  // Never released: after a blocked write, gRPC 1.51 takes ten seconds to shut itself down.
  static std::once_flag once;
  std::call_once(once, grpc_init);

  grpc::ChannelArguments arguments;
  // Otherwise all the channels of a process share one socket.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Calls fail at once between attempts to reconnect, which by default grow two minutes apart.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Or a call would wait for ever on a machine that has gone without closing its connections.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // gRPC would send even these to $http_proxy, and $no_proxy cannot know a replica by its address.
  if (IsLoopback(target.address) || !target.host.empty()) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  if (!security.tls) {
    return grpc::CreateCustomChannel(target.address, grpc::InsecureChannelCredentials(), arguments);
  }
  const std::string& name = security.server_name.empty() ? target.host : security.server_name;
  if (!name.empty()) arguments.SetSslTargetNameOverride(name);
  return grpc::CreateCustomChannel(
      target.address, grpc::SslCredentials({pem.authorities, pem.key, pem.chain}), arguments);
}

}  // namespace

Sockets::Sockets(Target target, int count, std::shared_ptr<Credentials> credentials)
    : target_(std::move(target)),
      credentials_(std::move(credentials)),
      sockets_(std::max(count, 1)) {
  const SecurityOptions& security = credentials_->options();
  if (!security.token_file.empty() && !security.tls && !security.allow_cleartext_token &&
      !IsLoopback(target_.address)) {
    refusal_ = absl::FailedPreconditionError(absl::StrFormat(
        "the token would go to %s in clear text: turn TLS on, or allow a cleartext token",
        target_.address));
  }
}

// A channel that is connected keeps its certificates, so a rotation that is half done cannot hurt
// it.
std::shared_ptr<const Sockets::Link> Sockets::LinkOf(
    Socket& socket, const std::shared_ptr<const Credentials::Contents>& files) {
  const std::scoped_lock lock(socket.mutex);
  const Link* old = socket.link.get();
  if (old && (old->made_from == files || old->channel->GetState(false) == GRPC_CHANNEL_READY)) {
    return socket.link;
  }
  // A call that is refused still needs a channel, and this one leads nowhere.
  const bool usable = refusal_.ok() && files->status.ok();
  auto channel = usable ? OpenChannel(target_, credentials_->options(), files->pem)
                        : OpenChannel({"unix:/dev/null"}, {}, {});
  socket.link = std::make_shared<Link>(Link{files, channel, v1::VernierService::NewStub(channel)});
  return socket.link;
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
  files_ = sockets_->credentials_->Current();
  link_ = sockets_->LinkOf(socket(), files_);
  if (!refusal().ok()) {
    context_.TryCancel();
  } else if (!files_->authorization.empty()) {
    context_.AddMetadata("authorization", files_->authorization);
  }
  if (deadline != absl::InfiniteFuture()) context_.set_deadline(absl::ToChronoTime(deadline));
}

absl::Status Call::Translate(const grpc::Status& status) const {
  if (status.ok()) return absl::OkStatus();
  if (!refusal().ok()) return refusal();
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  // A call that fails for its credentials need not wait a second for the new ones.
  if (code == absl::StatusCode::kUnauthenticated || code == absl::StatusCode::kPermissionDenied) {
    if (sockets_->credentials_->Reload()->authorization != files_->authorization) {
      return RefusedUnread("the token was replaced during the call");
    }
  }
  if (code == absl::StatusCode::kUnavailable) sockets_->credentials_->Reload();
  v1::ErrorStatus error;
  if (error.ParseFromString(status.error_details()) && error.details_size() > 0) {
    return FromServer(error);
  }

  const std::string& address = sockets_->target_.address;
  switch (code) {
    case absl::StatusCode::kUnavailable:
      return {code, absl::StrFormat("no server answers at %s: start vernier-server, or check the "
                                    "address and %s (%s)",
                                    address,
                                    sockets_->credentials_->options().tls ? "the certificates"
                                                                          : "whether it needs TLS",
                                    status.error_message())};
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
