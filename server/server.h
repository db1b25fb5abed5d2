// The whole service, behind one object.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/options.h"
#include "server/scheduler/scheduler.h"
#include "server/storage/file_system.h"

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

  // Loads the sets of the data directory, and then listens. INVALID_ARGUMENT if the security
  // options are unfit; FAILED_PRECONDITION if the directory is in use or of a newer format;
  // UNAVAILABLE if it cannot listen. `engine` and `files` must outlive the server.
  static absl::StatusOr<std::unique_ptr<Server>> Start(kernels::Engine& engine,
                                                       const Options& options,
                                                       storage::FileSystem& files);

  // Drains, refuses new calls, gives the others Options::grace to finish, and cancels
  // what is left. If the device has failed, they get only a moment. Then waits for the launches and
  // the writes that are running, which cannot be interrupted.
  ~Server();

  // Says that calls should go elsewhere, and serves them as before.
  void Drain();
  // Until Drain, or until the device fails.
  bool ready() const;

  // In Prometheus' text format.
  std::string Metrics() const;

  int port() const;
  Usage usage() const;
  Scheduler& scheduler();

 private:
  struct State;

  explicit Server(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace vernier::server
