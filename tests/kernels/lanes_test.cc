// An engine's memory budget, its faults, and what waits for what.

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/budget.h"
#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr auto kExhausted = absl::StatusCode::kResourceExhausted;
constexpr auto kUnavailable = absl::StatusCode::kUnavailable;

class LanesTest : public KernelTest {
 protected:
  void Start(const EngineOptions& options) {
    engine_ = OrThrow(Engine::Create(GetParam(), options));
  }

  absl::StatusOr<std::shared_ptr<const Segment>> Load(PointsView points) {
    return engine_->Load({&points, 1}, {.metrics = {Metric{}}});
  }

  LiveSegment WithBitmap(const SharedSegment& segment) {
    return {segment, OrThrow(engine_->LoadBitmap(*segment, RowMask(segment->rows(), true)))};
  }

  absl::Status Ask(const LiveSegment& part) {
    const QueryRows query = SegmentRows{part.segment.get(), 0, 1};
    const Reach reach = {.limit = 3};
    return engine_->Search({.set = {&part, 1}, .queries = {&query, 1}, .reaches = {&reach, 1}})
        .status();
  }

  Engine& own() { return *engine_; }
  PointSet Points(int64_t rows, int dim) {
    return test::Generate(test::Gaussian, kFloat32, rows, dim, random().Bits());
  }

 private:
  std::unique_ptr<Engine> engine_;
};
VERNIER_INSTANTIATE_BACKENDS(LanesTest);

// Holds up the first call to wait for the device after it is armed.
class Stall {
 public:
  void Arm() { armed_ = true; }
  void OnWait() {
    if (!armed_.exchange(false)) return;
    reached_.set_value();
    released_.get_future().wait();
  }
  void AwaitCall() { reached_.get_future().wait(); }
  void Release() { released_.set_value(); }

 private:
  std::atomic<bool> armed_ = false;
  std::promise<void> reached_;
  std::promise<void> released_;
};

TEST_P(LanesTest, CountsWhatIsHeldAndNoMore) {
  Start({});
  EXPECT_GT(own().memory().resident_limit, 0);
  {
    const LiveSegment part = WithBitmap(OrThrow(Load(Points(1000, 20))));
    OrThrow(Ask(part));
    EXPECT_EQ(own().memory().resident, part.segment->bytes());
    EXPECT_EQ(own().memory().working, part.live->bytes());
  }
  EXPECT_EQ(own().memory().resident, 0);
  EXPECT_EQ(own().memory().working, 0);
}

TEST_P(LanesTest, AFullDeviceRefusesPointsAndStillAnswers) {
  Start({.memory_bytes = 4 << 20});
  const Problem problem = DrawProblem(random(), {}, test::Gaussian, {2000, 150, 20});
  std::vector<LiveSegment> loaded;
  auto next = Load(problem.points);
  for (; next.ok(); next = Load(problem.points)) loaded.push_back({*next});
  EXPECT_THAT(next.status(),
              StatusIs(kExhausted, AllOf(HasSubstr("more bytes"), HasSubstr("3145728"))));
  ASSERT_FALSE(loaded.empty());
  EXPECT_EQ(own().memory().resident, std::ssize(loaded) * loaded[0].segment->bytes());
  EXPECT_EQ(own().CheckRoom(1 << 20).code(), kExhausted);

  // The whole batch's candidates would not fit.
  const LiveSegment part = WithBitmap(loaded[0].segment);
  EXPECT_TRUE(
      Same(LoadedSet(own(), {}, {part}).Search(problem.queries.view(), Goal::kList, {.limit = 5}),
           Ranking(engine(), problem).Expect(Goal::kList, {.limit = 5})));

  loaded.resize(1);
  EXPECT_EQ(own().CheckRoom(1 << 20), absl::OkStatus());
  EXPECT_EQ(Load(problem.points).status(), absl::OkStatus());
}

TEST(MemoryBudgetTest, SaysOnceWhatToKeepAfterSetsShrink) {
  using enum MemoryBudget::Purpose;
  constexpr int64_t kGiB = 1 << 30;
  MemoryBudget budget(16 * kGiB);
  budget.Take(kResident, 5 * kGiB);
  budget.Take(kWorking, kGiB);
  budget.Give(kWorking, kGiB);
  EXPECT_EQ(budget.KeepAfterShrinking(), std::nullopt);
  budget.Give(kResident, 3 * kGiB);
  EXPECT_EQ(budget.KeepAfterShrinking(), 3 * kGiB);
  EXPECT_EQ(budget.KeepAfterShrinking(), std::nullopt);
}

TEST_P(LanesTest, NothingSmallWaitsForALargeLoad) {
  Stall stall;
  Start({.on_wait = [&] { stall.OnWait(); }});
  const PointSet large = Points(2100, 1024);
  const PointsView view = large;
  stall.Arm();
  auto loading =
      std::async(std::launch::async, [&] { return own().Load({&view, 1}, {}).status(); });
  stall.AwaitCall();
  EXPECT_EQ(Ask(WithBitmap(OrThrow(Load(Points(100, 3))))), absl::OkStatus());
  stall.Release();
  EXPECT_EQ(loading.get(), absl::OkStatus());
}

TEST_P(LanesTest, OnlyAStickyErrorFailsTheEngine) {
  int faults = 0;
  std::vector<absl::Status> told;
  Start({.on_failure = [&](const absl::Status& status) { told.push_back(status); },
         .on_wait =
             [&] {
               if (faults-- > 0) throw DeviceError("an illegal address");
             }});
  const LiveSegment part = {OrThrow(Load(Points(100, 3)))};
  faults = 1;
  EXPECT_THAT(Ask(part), StatusIs(absl::StatusCode::kInternal, HasSubstr("illegal address")));
  EXPECT_EQ(Ask(part), absl::OkStatus());
  EXPECT_TRUE(told.empty());

  faults = 2;
  EXPECT_THAT(Ask(part), StatusIs(kUnavailable, HasSubstr("illegal address")));
  EXPECT_EQ(Ask(part), own().health());
  EXPECT_EQ(Load(Points(1, 3)).status(), own().health());
  EXPECT_THAT(told, ::testing::ElementsAre(StatusIs(kUnavailable, HasSubstr("restart"))));
}

TEST_P(LanesTest, AHangFailsTheEngineAndLaterCalls) {
  Stall stall;
  std::promise<absl::Status> told;
  Start({.hang_limit = std::chrono::milliseconds(200),
         .on_failure = [&](const absl::Status& status) { told.set_value(status); },
         .on_wait = [&] { stall.OnWait(); }});
  // Loaded elsewhere, so that the first call of this engine is the one that hangs.
  const LoadedSet set(Direct(), {}, Points(100, 3));
  const auto ask = [&] { return Ask(set.segments().front()); };
  stall.Arm();
  auto hung = std::async(std::launch::async, ask);
  stall.AwaitCall();
  const absl::Status failure = told.get_future().get();
  EXPECT_THAT(failure, StatusIs(kUnavailable, HasSubstr("no answer for 200 ms")));
  EXPECT_EQ(ask(), failure);
  stall.Release();
  EXPECT_EQ(hung.get(), own().health());
}

}  // namespace
}  // namespace vernier::kernels
