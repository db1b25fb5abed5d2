#include "server/server.h"

#include <malloc.h>

#include <chrono>
#include <mutex>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "grpc/grpc.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/rpc/listener.h"
#include "server/rpc/runtime.h"
#include "server/rpc/service.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

constexpr int kMaxRequestBytes = 64 << 20;
// For the calls in flight to be told of a failed device, before they are cancelled.
constexpr std::chrono::milliseconds kGraceAfterFailure(200);

void EnableHealthAndReflection() {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
}

// Messages and results are large and brief. By default glibc gives such blocks back to the system,
// and the next one then faults in every page again.
void KeepFreedMemory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
#endif
}

}  // namespace

struct Server::State {
  State(kernels::Engine& engine, storage::DataDirectory directory, const Options& options)
      : grace(options.grace), runtime(engine, std::move(directory), options) {}

  std::chrono::milliseconds grace;
  Runtime runtime;
  Listener listener{runtime, Methods()};
  std::unique_ptr<grpc::Server> transport;
  int port = 0;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(kernels::Engine& engine,
                                                      const Options& options,
                                                      storage::FileSystem& files) {
  static std::once_flag once;
  std::call_once(once, [] {
    // Never released: after a blocked write, gRPC 1.51 takes ten seconds to shut itself down.
    grpc_init();
    EnableHealthAndReflection();
    KeepFreedMemory();
  });
  VERNIER_ASSIGN_OR_RETURN(
      auto directory, options.follow ? storage::DataDirectory::Follow(files, options.data_directory)
                                     : storage::DataDirectory::Open(files, options.data_directory));
  auto state = std::make_unique<State>(engine, std::move(directory), options);
  VERNIER_RETURN_IF_ERROR(state->runtime.catalog.Load());

  grpc::ServerBuilder builder;
  state->listener.Register(builder);
  builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &state->port);
  // Or a second server would share the port, and half the calls, in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(options.transport_memory));
  // gRPC would inflate a compressed request before it checked the size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);

  state->transport = builder.BuildAndStart();
  if (!state->transport) {
    return absl::UnavailableError(absl::StrCat(
        "Cannot listen on ", options.listen, ": the address is in use, or is not this machine's."));
  }
  state->listener.Start(options.threads);
  state->transport->GetHealthCheckService()->SetServingStatus("vernier.v1.VernierService", true);
  return absl::WrapUnique(new Server(std::move(state)));
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() {
  state_->transport->GetHealthCheckService()->Shutdown();
  state_->runtime.draining.request_stop();
  // Without a deadline, an idle stream would hold this for ever.
  const bool failed = !state_->runtime.resources.engine.health().ok();
  state_->transport->Shutdown(std::chrono::system_clock::now() +
                              (failed ? kGraceAfterFailure : state_->grace));
  state_->listener.Stop();
}

int Server::port() const { return state_->port; }

Server::Usage Server::usage() const {
  const Runtime& runtime = state_->runtime;
  return {.open_calls = runtime.calls.size(),
          .staged_bytes = runtime.staging.held(),
          .reply_bytes = runtime.replies.held(),
          .peak_reply_bytes = runtime.replies.peak()};
}

Scheduler& Server::scheduler() { return state_->runtime.scheduler; }

}  // namespace vernier::server
