// The HTTP port: /livez, /readyz and /metrics.
#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <string>

#include "absl/status/status.h"
#include "server/server.h"

struct mg_connection;
struct mg_context;

namespace vernier::server {

// Answers from threads of its own, before there is a server and after. It serves no files and reads
// no bodies. Thread-safe.
class Monitor {
 public:
  explicit Monitor(std::string version);

  // On HOST:PORT, and logs where. Call it at most once. UNAVAILABLE if it cannot.
  absl::Status Listen(const std::string& address);

  // Reports on `server` from now on, or on none. Waits until the last one is no longer in use.
  void Watch(const Server* server);

 private:
  static int OnRequest(mg_connection* connection);
  int Respond(mg_connection* connection);

  const std::string version_;
  std::atomic<bool> loading_ = true;
  std::shared_mutex mutex_;
  const Server* server_ = nullptr;
  std::unique_ptr<mg_context, void (*)(mg_context*)> http_;
};

}  // namespace vernier::server
