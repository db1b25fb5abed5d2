#include "server/server.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <utility>

#include "absl/memory/memory.h"
#include "grpc/grpc.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/address.h"
#include "server/rpc/listener.h"
#include "server/rpc/runtime.h"
#include "server/rpc/service.h"
#include "server/security/credentials.h"
#include "server/security/security.h"
#include "server/status_macros.h"
#include "server/telemetry/metrics.h"
#include "spdlog/spdlog.h"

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
// and the next one then faults in every page again. Each thread's arena keeps its own, so a small
// budget keeps less.
void KeepFreedMemory([[maybe_unused]] int64_t budget) {
#ifdef __GLIBC__
  const auto largest = static_cast<int>(std::clamp<int64_t>(budget / 64, 1 << 20, 32 << 20));
  mallopt(M_MMAP_THRESHOLD, largest);
  mallopt(M_TRIM_THRESHOLD, 2 * largest);
  mallopt(M_TOP_PAD, largest / 2);
#endif
}

void Configure(grpc::ServerBuilder& builder, const Options& options) {
  // Or a second server would share the port, and half the calls, in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(options.transport_memory));
  // gRPC's buffers for a message that is arriving can take several times its size.
  if (const int64_t safe = options.transport_memory / 4; safe < kMaxRequestBytes) {
    spdlog::warn(
        "With this --host-memory, gRPC may reset a request of over {} MB; those of {} MB "
        "need 1GB",
        safe >> 20, kMaxRequestBytes >> 20);
  }
  // gRPC would inflate a compressed request before it checked the size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // A peer that says nothing, or is gone, does not keep its connection and its idle pipelines.
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 300'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60'000);
  // By default gRPC hangs up on a client that pings more than once in five minutes.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1000);
}

}  // namespace

struct Server::State {
  State(kernels::Engine& engine, storage::DataDirectory directory, std::unique_ptr<Security> guard,
        const Options& options)
      : grace(options.grace),
        security(std::move(guard)),
        runtime(engine, std::move(directory), *security, options) {}

  std::chrono::milliseconds grace;
  std::unique_ptr<Security> security;
  Runtime runtime;
  Listener listener{runtime, Methods()};
  std::unique_ptr<grpc::Server> transport;
  int port = 0;
  std::atomic<bool> drained = false;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(kernels::Engine& engine,
                                                      const Options& options,
                                                      storage::FileSystem& files) {
  static std::once_flag once;
  std::call_once(once, [&] {
    // Never released: after a blocked write, gRPC 1.51 takes ten seconds to shut itself down.
    grpc_init();
    EnableHealthAndReflection();
    KeepFreedMemory(options.staging_memory);
  });
  VERNIER_ASSIGN_OR_RETURN(auto security, Security::Open(options.security, options.listen));
  VERNIER_ASSIGN_OR_RETURN(
      auto directory, options.follow ? storage::DataDirectory::Follow(files, options.data_directory)
                                     : storage::DataDirectory::Open(files, options.data_directory));
  auto state = std::make_unique<State>(engine, std::move(directory), std::move(security), options);
  VERNIER_RETURN_IF_ERROR(state->runtime.catalog.Load());

  grpc::ServerBuilder builder;
  state->listener.Register(builder);
  builder.AddListeningPort(options.listen, MakeCredentials(*state->security), &state->port);
  Configure(builder, options);
  state->transport = builder.BuildAndStart();
  if (!state->transport) return CannotListen(options.listen);
  state->listener.Start(options.threads);
  state->transport->GetHealthCheckService()->SetServingStatus("vernier.v1.VernierService", true);
  return absl::WrapUnique(new Server(std::move(state)));
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}

Server::~Server() {
  Drain();
  state_->runtime.draining.request_stop();
  // Without a deadline, an idle stream would hold this for ever.
  const bool failed = !state_->runtime.resources.engine.health().ok();
  state_->transport->Shutdown(std::chrono::system_clock::now() +
                              (failed ? kGraceAfterFailure : state_->grace));
  state_->listener.Stop();
}

void Server::Drain() {
  state_->drained = true;
  state_->transport->GetHealthCheckService()->Shutdown();
}

bool Server::ready() const {
  return !state_->drained && state_->runtime.resources.engine.health().ok();
}

std::string Server::Metrics() const { return ServerMetrics(state_->runtime); }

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
