#include "client/internal/fleet.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <optional>
#include <random>
#include <span>
#include <thread>
#include <utility>

#include "client/internal/grpc_connection.h"

namespace vernier::internal {
namespace {

using enum Server::Health;

constexpr std::chrono::seconds kRefreshPeriod(1);
constexpr int kRefreshesPerLookup = 5;
constexpr absl::Duration kProbeTimeout = absl::Seconds(2);

// Settles the health of `servers`, all at once. For each that answers, whether it takes writes.
std::vector<std::optional<bool>> Probe(std::span<const std::shared_ptr<Server>> servers) {
  std::vector<std::future<std::optional<bool>>> probes;
  for (const std::shared_ptr<Server>& server : servers) {
    probes.push_back(std::async(std::launch::async, [&server]() -> std::optional<bool> {
      const auto stats = server->connection->GetStats(server->connection->Now() + kProbeTimeout);
      server->health = stats.ok() ? kUp : kDown;
      if (!stats.ok()) return std::nullopt;
      return !stats->read_only();
    }));
  }
  std::vector<std::optional<bool>> writable;
  writable.reserve(probes.size());
  for (auto& probe : probes) writable.push_back(probe.get());
  return writable;
}

}  // namespace

Server::Server(std::shared_ptr<const Connection> opened, const ClientOptions& options)
    : connection(std::move(opened)) {
  if (options.pipelines > 0) batcher = std::make_unique<Batcher>(connection, options.pipelines);
}

std::shared_ptr<Fleet> Fleet::Open(std::string_view address, const ClientOptions& options) {
  const auto connect = [credentials = std::make_shared<Credentials>(options.security),
                        sockets = options.connections](const Target& target) {
    return Connect(target, sockets, credentials);
  };
  return std::make_shared<Fleet>(address, options, Network{Resolve, connect});
}

Fleet::Fleet(std::shared_ptr<const Connection> only, const ClientOptions& options)
    : candidates_{std::make_shared<Server>(std::move(only), options)},
      members_(std::make_shared<Members>(Members{candidates_.front()})) {}

Fleet::Fleet(std::string_view address, const ClientOptions& options, Network network)
    : options_(options), network_(std::move(network)), candidate_names_(SplitAddresses(address)) {
  for (const std::string& each : candidate_names_) {
    candidates_.push_back(std::make_shared<Server>(network_.connect({each}), options));
  }
  for (const std::string& list : options.readers) {
    for (std::string& each : SplitAddresses(list)) {
      if (!each.empty()) reader_names_.push_back(std::move(each));
    }
  }
  if (reader_names_.empty() && candidates_.size() > 1) reader_names_ = candidate_names_;
  next_.writer = candidates_.front();
  if (single()) {
    members_ = std::make_shared<Members>(next_);
  } else {
    turn_ = std::random_device()();  // Or programs that ask once would all ask the same reader.
  }
}

std::shared_ptr<const Fleet::Members> Fleet::members() {
  if (single()) return members_;
  std::unique_lock lock(mutex_);
  if (!members_ && !std::exchange(started_, true)) {
    std::thread([self = shared_from_this()] { self->Keep(); }).detach();
  }
  changed_.wait(lock, [this] { return members_ != nullptr; });
  return members_;
}

void Fleet::Stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

void Fleet::Keep() {
  for (;;) {
    Refresh();
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, kRefreshPeriod, [this] { return stopped_; })) return;
  }
}

void Fleet::Refresh() {
  const bool routine = refreshes_++ % kRefreshesPerLookup == 0;
  std::vector<std::shared_ptr<Server>> probed = next_.readers;
  if (candidates_.size() == 1 || writer_found_) probed.push_back(next_.writer);
  // A machine that has gone silent fails no call for a long while, but it fails a probe.
  std::erase_if(probed, [&](const auto& server) {
    return server->health == kUp && (!routine || refreshes_ == 1);
  });
  Probe(probed);
  if (candidates_.size() > 1 && (!writer_found_ || next_.writer->health != kUp)) FindWriter();
  if (routine) FindReaders();

  auto members = std::make_shared<const Members>(next_);
  const std::scoped_lock lock(mutex_);
  members_.swap(members);
  changed_.notify_all();
}

// While none answers, the writer is taken to be one that is silent: a replica must not pass for it.
void Fleet::FindWriter() {
  const std::vector<std::optional<bool>> writable = Probe(candidates_);
  auto found = std::ranges::find(writable, true);
  writer_found_ = found != writable.end();
  if (!writer_found_) found = std::ranges::find(writable, std::optional<bool>());
  if (found != writable.end()) next_.writer = candidates_[found - writable.begin()];
}

void Fleet::FindReaders() {
  std::map<Target, std::shared_ptr<Server>> readers;
  for (const std::string& name : reader_names_) {
    // A name that does not resolve keeps the addresses that it had. If it had none, gRPC may still
    // reach it through a proxy, or can say what is wrong.
    std::vector<Target>& targets = resolved_.try_emplace(name, 1, Target{name}).first->second;
    if (std::vector<Target> fresh = network_.resolve(name); !fresh.empty()) targets.swap(fresh);
    for (const Target& target : targets) {
      std::shared_ptr<Server>& known = readers_[target];
      if (!known) {
        known = std::make_shared<Server>(network_.connect(target), options_);
        // The search for the writer may have found it silent already.
        const auto index = std::ranges::find(candidate_names_, name) - candidate_names_.begin();
        if (index < std::ssize(candidates_)) known->health = candidates_[index]->health.load();
      }
      readers.emplace(target, known);
    }
  }
  readers_ = std::move(readers);
  next_.readers.clear();
  for (const auto& [target, server] : readers_) next_.readers.push_back(server);
}

}  // namespace vernier::internal
