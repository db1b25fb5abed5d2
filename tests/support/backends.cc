#include "tests/support/backends.h"

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/status.h"

namespace vernier::kernels {

void PrintTo(const DeviceOptions& options, std::ostream* out) {
  *out << (options.backend == Backend::kCpu ? "Cpu" : "Cuda")
       << (options.portable ? "Portable" : "");
}

}  // namespace vernier::kernels

namespace vernier::test {

absl::StatusOr<kernels::Engine*> SharedEngine(const kernels::DeviceOptions& options) {
  using Key = std::pair<kernels::Backend, bool>;
  using Engines = std::map<Key, absl::StatusOr<std::unique_ptr<kernels::Engine>>>;
  static std::mutex mutex;
  // Never destroyed: at exit, the CUDA runtime may have gone first.
  static auto* const engines = new Engines;

  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = engines->try_emplace({options.backend, options.portable});
  auto& engine = entry->second;
  if (is_new) engine = kernels::Engine::Create(options);
  if (!engine.ok()) return engine.status();
  return engine->get();
}

void RequireDevice(const kernels::DeviceOptions& options) {
  const absl::Status status = SharedEngine(options).status();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the variable.
  if (absl::IsNotFound(status) && std::getenv("VERNIER_REQUIRE_GPU") == nullptr) {
    GTEST_SKIP() << status.message();
  }
  ASSERT_TRUE(status.ok()) << status;
}

}  // namespace vernier::test
