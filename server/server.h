// The whole service, behind one object.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/options.h"
#include "server/scheduler/scheduler.h"

namespace vernier::server {

// Serves VernierService, health and reflection from threads of its own. Thread-safe.
class Server {
 public:
  struct Usage {
    int open_calls;
    int64_t staged_bytes;
    int64_t reply_bytes;
    int64_t peak_reply_bytes;
  };

  // UNAVAILABLE if it cannot listen. `engine` must outlive the server.
  static absl::StatusOr<std::unique_ptr<Server>> Start(kernels::Engine& engine,
                                                       const Options& options);

  // Refuses new calls, gives the others Options::grace to finish, and cancels what is left. Then
  // waits for the launch and the loads that are running, which cannot be interrupted.
  ~Server();

  int port() const;
  Usage usage() const;
  Scheduler& scheduler();

 private:
  struct State;

  explicit Server(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace vernier::server
