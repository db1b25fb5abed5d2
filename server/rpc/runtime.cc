#include "server/rpc/runtime.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "server/rpc/errors.h"

namespace vernier::server {
namespace {

// Loads take turns on the device, so more threads than this would only queue there.
constexpr int kLoaders = 4;

// A cached bitmap lies on the host, and in the queries' share of the device.
int64_t FilterMemory(const kernels::Engine& engine, const Options& options) {
  const kernels::MemoryUse device = engine.memory();
  return std::min(options.filter_memory, (device.limit - device.resident_limit) / 4);
}

}  // namespace

Runtime::Runtime(kernels::Engine& engine, storage::DataDirectory directory,
                 const Security& security, const Options& options)
    : security(security),
      staging(options.staging_memory),
      replies(options.reply_memory),
      filters(FilterMemory(engine, options)),
      catalog({engine, staging, options.layout}, std::move(directory)),
      resources{engine, catalog, staging, filters, options.slices},
      calls(options.max_calls, options.stall_timeout),
      scheduler(engine, options, &meters),
      managers(kLoaders),
      preparers(kLoaders) {}

// Half the memory goes in large shares, to the first few replies. The other half goes in shares so
// small that thousands of replies do not use it up.
int64_t Runtime::Window() const {
  constexpr int64_t kMinWindow = 4 << 10;
  const int64_t left = replies.available();
  const int64_t share = std::max({(left - replies.capacity() / 2) / 8, left / 2048, kMinWindow});
  return std::min(share, resources.slices.window);
}

absl::Status Runtime::CheckRoomToReply() const {
  return replies.available() > 0 ? absl::OkStatus() : Overloaded(std::chrono::milliseconds(100));
}

}  // namespace vernier::server
