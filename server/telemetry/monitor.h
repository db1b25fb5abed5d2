// The HTTP port: /livez, /readyz and /metrics.
#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/server.h"
#include "server/telemetry/http.h"

namespace vernier::server {

// Answers from a thread of its own, before there is a server and after. Thread-safe.
class Monitor {
 public:
  explicit Monitor(std::string version);

  // As HttpServer::Listen, and logs where.
  absl::Status Listen(const std::string& address);

  // Reports on `server` from now on, or on none. Waits until the last one is no longer in use.
  void Watch(const Server* server);

 private:
  HttpServer::Page Respond(std::string_view path);

  const std::string version_;
  std::mutex mutex_;
  bool loading_ = true;
  const Server* server_ = nullptr;
  HttpServer http_;
};

}  // namespace vernier::server
