// What the calls of one server share.
#pragma once

#include <cstdint>
#include <stop_token>

#include "absl/status/status.h"
#include "kernels/engine.h"
#include "server/budget.h"
#include "server/catalog/catalog.h"
#include "server/options.h"
#include "server/rpc/open_calls.h"
#include "server/rpc/resources.h"
#include "server/scheduler/scheduler.h"
#include "server/security/security.h"
#include "server/telemetry/meters.h"
#include "server/thread_pool.h"

namespace vernier::server {

// Destroy it only when no call is open.
struct Runtime {
  Runtime(kernels::Engine& engine, storage::DataDirectory directory, const Security& security,
          const Options& options);

  // How many bytes of results the next slice of a reply may have. It is a share of the memory that
  // is left, so stalled streams slow the large replies of others but never stop them.
  int64_t Window() const;
  // UNAVAILABLE if that memory is used up, so that no new reply should start.
  absl::Status CheckRoomToReply() const;

  const Security& security;
  Meters meters;
  Budget staging;
  Budget replies;
  Budget filters;
  Catalog catalog;
  Resources resources;
  OpenCalls calls;
  std::stop_source draining;  // Signals that the server is stopping.
  Scheduler scheduler;
  ThreadPool managers;   // Create and delete sets.
  ThreadPool preparers;  // Open the queries that wait for the device first.
};

}  // namespace vernier::server
