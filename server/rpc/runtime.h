// What the calls of one server share.
#pragma once

#include "kernels/engine.h"
#include "server/budget.h"
#include "server/catalog/catalog.h"
#include "server/options.h"
#include "server/rpc/open_calls.h"
#include "server/rpc/operands.h"
#include "server/scheduler/scheduler.h"
#include "server/thread_pool.h"

namespace vernier::server {

// Destroy it only when no call is open.
struct Runtime {
  // Loads take turns on the device, so more threads than this would only queue there.
  static constexpr int kLoaders = 4;

  Runtime(kernels::Engine& engine, const Options& options)
      : staging(options.staging_memory),
        replies(options.reply_memory),
        catalog(engine),
        resources{engine, catalog, staging, options.slices},
        calls(options.max_calls, options.stall_timeout),
        scheduler(engine, options.slices),
        loaders(kLoaders) {}

  Budget staging;
  Budget replies;
  Catalog catalog;
  Resources resources;
  OpenCalls calls;
  Scheduler scheduler;
  ThreadPool loaders;  // For whatever waits for Engine::Load or Engine::Read.
};

}  // namespace vernier::server
