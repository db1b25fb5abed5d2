#include "server/telemetry/monitor.h"

#include <civetweb.h>

#include <mutex>
#include <new>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/address.h"
#include "server/telemetry/metrics.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

constexpr int kOk = 200;
constexpr int kNotFound = 404;
constexpr int kNotAllowed = 405;
constexpr int kUnavailable = 503;

int Send(mg_connection* connection, int status, const std::string& body,
         const char* type = "text/plain") {
  mg_response_header_start(connection, status);
  mg_response_header_add(connection, "Content-Type", type, -1);
  mg_response_header_add(connection, "Content-Length", std::to_string(body.size()).c_str(), -1);
  if (status == kNotAllowed) mg_response_header_add(connection, "Allow", "GET, HEAD", -1);
  mg_response_header_send(connection);
  if (mg_get_request_info(connection)->request_method != std::string_view("HEAD")) {
    mg_write(connection, body.data(), body.size());
  }
  return status;
}

// As gRPC does, "[::]" takes IPv4 too.
std::string ToCivetweb(const std::string& address) {
  const std::string port = address.substr(address.rfind(':') + 1);
  if (address.starts_with("[::]:")) return "+" + port;
  return address.starts_with("localhost:") ? "127.0.0.1:" + port : address;
}

}  // namespace

Monitor::Monitor(std::string version) : version_(std::move(version)), http_(nullptr, mg_stop) {}

absl::Status Monitor::Listen(const std::string& address) {
  const std::string port = ToCivetweb(address);
  // A connection holds a thread, so one that says nothing must not keep it from a probe for long.
  const char* options[] = {"listening_ports",    port.c_str(), "num_threads", "16",
                           "request_timeout_ms", "2000",       nullptr};
  mg_callbacks callbacks = {};
  callbacks.begin_request = OnRequest;
  http_.reset(mg_start(&callbacks, this, options));
  mg_server_port bound = {};
  if (!http_ || mg_get_server_ports(http_.get(), 1, &bound) != 1) return CannotListen(address);
  spdlog::info("Serving probes and metrics on {}", WithPort(address, bound.port));
  return absl::OkStatus();
}

void Monitor::Watch(const Server* server) {
  const std::scoped_lock lock(mutex_);
  server_ = server;
  loading_ = false;
}

int Monitor::OnRequest(mg_connection* connection) try {
  return static_cast<Monitor*>(mg_get_request_info(connection)->user_data)->Respond(connection);
} catch (const std::bad_alloc&) {
  return kUnavailable;  // The connection closes with no answer.
}

int Monitor::Respond(mg_connection* connection) {
  const mg_request_info& request = *mg_get_request_info(connection);
  const std::string_view method = request.request_method;
  const std::string_view path = request.local_uri != nullptr ? request.local_uri : "";
  if (method != "GET" && method != "HEAD") return Send(connection, kNotAllowed, "Use GET.\n");
  if (path == "/livez") return Send(connection, kOk, "ok\n");
  if (path != "/readyz" && path != "/metrics") {
    return Send(connection, kNotFound, "There are /livez, /readyz and /metrics.\n");
  }

  std::shared_lock lock(mutex_);
  const bool ready = server_ != nullptr && server_->ready();
  std::string metrics = path == "/metrics" && server_ != nullptr ? server_->Metrics() : "";
  lock.unlock();  // Or a slow reader would hold up the server's end.
  if (path == "/readyz") {
    if (ready) return Send(connection, kOk, "ok\n");
    return Send(connection, kUnavailable, loading_ ? "loading\n" : "stopping\n");
  }
  absl::StrAppend(&metrics, ProcessMetrics(version_, ready));
  return Send(connection, kOk, metrics, "text/plain; version=0.0.4; charset=utf-8");
}

}  // namespace vernier::server
