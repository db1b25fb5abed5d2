// The servers that a client calls: a writer, and any readers.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "client/connection.h"
#include "client/internal/address.h"
#include "client/internal/batcher.h"
#include "client/options.h"

namespace vernier::internal {

struct Server {
  enum class Health : uint8_t {
    kUp,
    kSuspect,  // A call timed out, which may be the caller's doing. It is probed, and still used.
    kDown,     // It is a last resort until it answers a probe.
  };

  Server(std::shared_ptr<const Connection> opened, const ClientOptions& options);

  std::shared_ptr<const Connection> connection;
  std::unique_ptr<Batcher> batcher;  // Null without pipelines.
  std::atomic<Health> health = Health::kUp;
};

// gRPC's round_robin is not enough here. It looks a name up again only when a connection fails, so
// it never finds a new replica; it takes no list of names; and it cannot keep the requests of one
// query on one server. Thread-safe.
class Fleet : public std::enable_shared_from_this<Fleet> {
 public:
  struct Members {
    std::shared_ptr<Server> writer;
    std::vector<std::shared_ptr<Server>> readers;
  };

  // The seam for tests.
  struct Network {
    std::function<std::vector<Target>(const std::string&)> resolve;
    std::function<std::shared_ptr<const Connection>(const Target&)> connect;
  };

  // Over gRPC. With several servers, a thread calls Refresh every second from first use until Stop.
  static std::shared_ptr<Fleet> Open(std::string_view address, const ClientOptions& options);

  Fleet(std::shared_ptr<const Connection> only, const ClientOptions& options);
  Fleet(std::string_view address, const ClientOptions& options, Network network);

  bool single() const { return reader_names_.empty(); }
  const Connection& clock() const { return *candidates_.front()->connection; }

  // The first call waits for the first Refresh.
  std::shared_ptr<const Members> members();
  size_t NextTurn() { return turn_++; }

  // Probes the servers that have failed, finds the writer if that is in doubt, and every fifth time
  // looks the readers up. For one thread at a time.
  void Refresh();
  void Stop();  // Does not wait, so a callback may do this.

 private:
  void Keep();
  void FindWriter();
  void FindReaders();

  const ClientOptions options_;
  const Network network_;
  std::vector<std::string> reader_names_;
  std::vector<std::string> candidate_names_;
  std::vector<std::shared_ptr<Server>> candidates_;  // For the writer.
  std::atomic<size_t> turn_ = 0;

  // For Refresh.
  Members next_;
  bool writer_found_ = false;
  std::map<std::string, std::vector<Target>> resolved_;
  std::map<Target, std::shared_ptr<Server>> readers_;
  int64_t refreshes_ = 0;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::shared_ptr<const Members> members_;
  bool started_ = false;
  bool stopped_ = false;
};

}  // namespace vernier::internal
