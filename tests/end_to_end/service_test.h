// The fixture of the tests that call a server in their own process.
#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "server/options.h"
#include "tests/end_to_end/caller.h"
#include "tests/end_to_end/test_server.h"
#include "tests/support/backends.h"
#include "tests/support/point_set.h"

namespace vernier::test {

inline constexpr kernels::DataType kFloat32 = kernels::DataType::kFloat32;
inline constexpr kernels::DataType kFloat64 = kernels::DataType::kFloat64;

// The points 0, 1, 2 and so on.
inline PointSet Line(int64_t count, kernels::DataType type = kFloat32) {
  return PointSet::Tabulate(type, count, 1, [](int64_t row, int) { return row; });
}

// Four points at distance 5 from the origin, then one at distance 1.
inline PointSet Ties() { return {kFloat32, {{5, 0}, {3, 4}, {0, -5}, {-4, 3}, {1, 0}}}; }

// Returns once `condition` holds. If it never does, the test runs out of time.
template <typename Condition>
void Await(const Condition& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

// Holds a lane of the device until it is destroyed. If there is no other, a test can decide what
// waits together.
class LongJob {
 public:
  explicit LongJob(server::Scheduler& scheduler) : scheduler_(scheduler) {
    const auto task = [released = release_.get_future().share()](kernels::Engine&) {
      released.wait();
      return absl::OkStatus();
    };
    EXPECT_FALSE(scheduler.Submit({.slice = {task}, .done = [](const auto&) {}}));
    AwaitWaiting(0);
  }
  ~LongJob() { release_.set_value(); }

  void AwaitWaiting(int64_t jobs) {
    Await([&] { return scheduler_.counters().waiting == jobs; });
  }

 private:
  server::Scheduler& scheduler_;
  std::promise<void> release_;
};

class ServiceTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped() && !HasFailure()) Restart({.slices = DefaultSlices()});
  }

  // Whatever a test did, it leaves nothing behind.
  void TearDown() override {
    if (!server_) return;
    AwaitOpenCalls(0);
    for (const std::string& name : call().ListNames()) EXPECT_THAT(call().Delete(name), Succeeds());
    Await([&] { return server().usage().open_calls == 0 && server().usage().staged_bytes == 0; });
    EXPECT_EQ(server().usage().reply_bytes, 0);
  }

  static server::SliceOptions DefaultSlices() {
    return server::SliceOptions::For(GetParam().backend);
  }

  // With no sets.
  void Restart(const server::Options& options) {
    disk_ = std::make_shared<FakeDisk>();
    Reboot(options);
  }

  // With the sets that a loss of power would leave. `on` must outlive the test.
  void Reboot(const server::Options& options = {.slices = DefaultSlices()},
              kernels::Engine& on = engine()) {
    server_.reset();
    disk_->Crash(FakeDisk::Unsynced::kLost);
    server_.emplace(on, options, disk_);
    caller_.emplace(server_->address());
  }

  void RestartWithOneLane(server::Options options = {}) {
    options.slices.lanes = 1;
    Restart(options);
  }

  int64_t launches() { return server().scheduler().counters().launches; }
  void AwaitOpenCalls(int count) {
    Await([&] { return server().usage().open_calls == count; });
  }

  FakeDisk& disk() { return *disk_; }
  server::Server& server() { return server_->server(); }
  const Caller& call() { return *caller_; }
  Caller AnotherCaller(int window = 0) { return Caller(server_->address(), window); }

 private:
  std::shared_ptr<FakeDisk> disk_;
  std::optional<TestServer> server_;
  std::optional<Caller> caller_;
};

}  // namespace vernier::test
