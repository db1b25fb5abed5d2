#include "server/telemetry/monitor.h"

#include <utility>

#include "server/address.h"
#include "server/status_macros.h"
#include "server/telemetry/grpc_log.h"
#include "server/telemetry/metrics.h"
#include "spdlog/spdlog.h"

namespace vernier::server {

Monitor::Monitor(std::string version)
    : version_(std::move(version)),
      http_([this](std::string_view path) { return Respond(path); }) {}

absl::Status Monitor::Listen(const std::string& address) {
  VERNIER_RETURN_IF_ERROR(http_.Listen(address));
  spdlog::info("Serving probes and metrics on {}", WithPort(address, http_.port()));
  return absl::OkStatus();
}

void Monitor::Watch(const Server* server) {
  const std::scoped_lock lock(mutex_);
  server_ = server;
  loading_ = false;
}

HttpServer::Page Monitor::Respond(std::string_view path) {
  const bool deaf = GrpcHasStoppedAccepting();
  if (deaf && (path == "/livez" || path == "/readyz")) return {503, "not accepting\n"};
  if (path == "/livez") return {200, "ok\n"};
  const std::scoped_lock lock(mutex_);
  const bool ready = !deaf && server_ != nullptr && server_->ready();
  if (path == "/readyz") {
    if (ready) return {200, "ok\n"};
    return {503, loading_ ? "loading\n" : "stopping\n"};
  }
  if (path != "/metrics") return {404, "There are /livez, /readyz and /metrics.\n"};
  return {200, ProcessMetrics(version_, ready) + (server_ != nullptr ? server_->Metrics() : ""),
          "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace vernier::server
