// An engine of three logical devices, against an engine of one.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <latch>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "tests/kernels/problems.h"
#include "tests/kernels/trial.h"

namespace vernier::kernels {
namespace {

using ::testing::Each;
using ::testing::Gt;
using ::testing::HasSubstr;

constexpr int kDevices = 3;
constexpr int64_t kShardAll = 1;
constexpr int64_t kShardNone = 1 << 30;

class FleetTest : public TrialTest {
 protected:
  Route Start(EngineOptions options) {
    options.devices = std::vector(kDevices, 0);
    fleet_ = OrThrow(Engine::Create(GetParam(), options));
    return {"fleet", fleet_.get(), Path::kAuto};
  }
  static Route Single() { return {"single", &engine(), Path::kAuto}; }
  Engine& fleet() { return *fleet_; }

  Problem Draw(const Shape& shape, const Space& space = {}) {
    return DrawProblem(random(), space, test::Gaussian, shape);
  }

  absl::StatusOr<SharedSegment> Load(PointsView points) {
    return fleet_->Load({&points, 1}, {.metrics = {Metric{}}});
  }

  std::vector<int64_t> ResidentBytes() {
    std::vector<int64_t> bytes;
    for (const DeviceReport& device : fleet_->Report()) bytes.push_back(device.memory.resident);
    return bytes;
  }

  // How many devices `work` gives something to do.
  template <typename Work>
  int DevicesUsedBy(const Work& work) {
    const std::vector<DeviceReport> before = fleet_->Report();
    work();
    const std::vector<DeviceReport> after = fleet_->Report();
    int used = 0;
    for (int i = 0; i < kDevices; ++i) used += after[i].busy > before[i].busy ? 1 : 0;
    return used;
  }

  // Two segments with ids that interleave, and some dead rows.
  static Layout Worn(int64_t rows) {
    Layout layout = {.cuts = {rows / 4}};
    for (int64_t row = 0; row < rows; ++row) {
      layout.ids.push_back(row < rows / 4 ? 6 * row + 1 : 2 * (row - rows / 4));
      layout.live.push_back(row % 7 != 3);
    }
    return layout;
  }

 private:
  std::unique_ptr<Engine> fleet_;
};
VERNIER_INSTANTIATE_BACKENDS(FleetTest);

std::vector<double> MatrixOf(Engine& engine, const QueryRows& rows, const SegmentRows& columns,
                             int64_t entries, bool paired) {
  std::vector<double> out(entries);
  OrThrow(
      engine.Matrix({{}, rows, columns, kFloat64, paired}, std::as_writable_bytes(std::span(out))));
  return out;
}

std::vector<std::byte> ReadAll(Engine& engine, const Segment& segment) {
  std::vector<int64_t> rows(segment.rows());
  std::iota(rows.rbegin(), rows.rend(), 0);
  std::swap(rows.front(), rows[rows.size() / 2]);
  std::vector<std::byte> out(segment.rows() * segment.dim() * SizeOf(segment.type()));
  OrThrow(engine.Read(segment, rows, out));
  return out;
}

// At the middle size, a set has both sharded and replicated segments.
TEST_P(FleetTest, AnySearchIsExactHoweverTheSetIsPlaced) {
  for (const int64_t replica_bytes : {kShardAll, int64_t{10'000}, kShardNone}) {
    SCOPED_TRACE(replica_bytes);
    const std::vector<Route> routes(3, Start({.replica_bytes = replica_bytes}));
    ExpectExactOnAnyRequest(DrawProblem(random(), {}, test::Lattice, {700, 9, 3}), routes);
    ExpectExactOnAnyRequest(Draw({300, 70, 2}, {.box = {2, 0}}), routes);
    ExpectExactOnAnyRequest(Draw({400, 5, 17, kFloat64}, {{MetricKind::kCosine}}), routes);
    ExpectExactOnAnyRequest(Draw({200, 5, 9}, {{MetricKind::kSpearman}}), routes);
  }
}

TEST_P(FleetTest, OneQueryOfAShardedSetUsesEveryDevice) {
  const Problem problem = Draw({960, 1, 3});
  const LoadedSet set(Start({.replica_bytes = kShardAll}), {}, problem.points);
  EXPECT_EQ(DevicesUsedBy([&] { set.Find(problem.queries.view(), {.limit = 3}); }), kDevices);
  EXPECT_EQ(fleet().FootprintOf(set.segments()).width, kDevices);
  EXPECT_EQ(fleet().FootprintOf(set.segments()).copies, 1);
}

TEST_P(FleetTest, QueriesOfAReplicatedSetEachGetADevice) {
  std::latch together(kDevices);
  std::atomic<int> held = 0;
  const Route route = Start({.on_wait = [&] {
    if (held-- > 0) together.arrive_and_wait();
  }});
  const Problem problem = Draw({100, 1, 3});
  const LoadedSet set(route, {}, problem.points);
  const auto ask = [&] { set.Find(problem.queries.view(), {.limit = 3}); };
  EXPECT_EQ(DevicesUsedBy(ask), 1);
  EXPECT_EQ(fleet().FootprintOf(set.segments()).copies, kDevices);

  held = kDevices;
  const auto ask_together = [&] {
    std::vector<std::future<void>> calls(kDevices);
    for (auto& call : calls) call = std::async(std::launch::async, ask);
  };
  EXPECT_EQ(DevicesUsedBy(ask_together), kDevices);
}

TEST_P(FleetTest, IdleReplicasShareALargeBatch) {
  const Problem problem = Draw({100, 3100, 2});
  const LoadedSet set(Start({}), {}, problem.points, Worn(100));
  const LoadedSet single(Single(), {}, problem.points, Worn(100));
  std::vector<Reach> reaches(3100);
  for (Reach& reach : reaches) reach = {1 + random().Below(4), random().Uniform() / 20};
  const std::vector<int64_t> ids = {0, 1, 2, 4, 6, 7, 8, 10, 12, 13};
  std::vector<std::span<const int64_t>> denied(3100);
  for (auto& list : denied) list = std::span(ids).first(random().Below(std::ssize(ids)));

  const QueryRows queries = problem.queries.view();
  for (const Goal goal : {Goal::kListAndCount, Goal::kMark}) {
    Answer answer;
    EXPECT_EQ(DevicesUsedBy([&] { answer = set.Search({&queries, 1}, goal, reaches, denied); }),
              kDevices);
    EXPECT_TRUE(Same(answer, single.Search({&queries, 1}, goal, reaches, denied)));
  }
}

TEST_P(FleetTest, MatricesAndReadsHaveTheBitsOfOneDevice) {
  const Problem problem = Draw({200, 5, 11});
  const LoadedSet single(Single(), {}, problem.points);
  for (const int64_t replica_bytes : {kShardAll, kShardNone}) {
    const LoadedSet set(Start({.replica_bytes = replica_bytes}), {}, problem.points);
    const auto matrices = [&](Engine& engine, const LoadedSet& of) {
      return std::vector{MatrixOf(engine, problem.queries.view(), of.AllRows(), 5 * 200, false),
                         MatrixOf(engine, of.Rows(60, 9), of.Rows(30, 111), 9 * 111, false),
                         MatrixOf(engine, of.Rows(190, 1), of.Rows(50, 99), 99, false),
                         MatrixOf(engine, of.Rows(0, 2), of.Rows(70, 3), 2 * 3, false),
                         MatrixOf(engine, of.Rows(0, 150), of.Rows(45, 150), 150, true)};
    };
    EXPECT_EQ(matrices(fleet(), set), matrices(engine(), single));
    EXPECT_EQ(ReadAll(fleet(), set.segment()), ReadAll(engine(), single.segment()));
  }
}

TEST_P(FleetTest, SumsKeepTheirBitsOnReplicasAndTheirToleranceOnShards) {
  const Problem problem = Draw({500, 1, 3, kFloat64});
  const Layout layout = Worn(500);
  const std::span<const int64_t> excluded = std::span(layout.ids).subspan(125 + 100, 60);
  const auto reduce = [&](const Route& route, Reduction reduction) {
    const LoadedSet set(route, {}, problem.points, layout);
    const SegmentRows queries = {set.segments().back().segment.get(), 100, 60};
    return OrThrow(route.engine->Reduce({set.segments(), {}, reduction, queries, excluded}));
  };
  const std::vector<double> sums = reduce(Single(), Reduction::kSums).sums;
  EXPECT_EQ(reduce(Start({}), Reduction::kSums).sums, sums);

  const Route sharded = Start({.replica_bytes = kShardAll});
  EXPECT_THAT(reduce(sharded, Reduction::kSums).sums,
              ::testing::Pointwise(::testing::DoubleNear(1e-12 * std::ranges::min(sums)), sums));
  EXPECT_EQ(reduce(sharded, Reduction::kFarthest).farthest,
            reduce(Single(), Reduction::kFarthest).farthest);
}

TEST_P(FleetTest, APendingTotalGoesOnWhereItBegan) {
  const PointSet points = test::Generate(test::Uniform, kFloat32, 3 * kMinFarFieldPoints, 1, 1);
  const LoadedSet set(Start({.replica_bytes = kShardAll}), {}, points);
  const ReduceRequest request = {
      set.segments(), {}, Reduction::kSlicedTotal, set.Rows(0, kMinFarFieldPoints)};
  EXPECT_TRUE(TakesLinearTime(request));
  const ReduceResult begun = OrThrow(fleet().Reduce(request));
  ASSERT_EQ(begun.pending.size(), kDevices);

  LongSum total = begun.total;
  const auto finish = [&] {
    for (const auto& pending : begun.pending) {
      std::optional<double> part;
      while (!part) part = OrThrow(fleet().Resume(*pending));
      total += *part;
    }
  };
  EXPECT_EQ(DevicesUsedBy(finish), kDevices);

  std::vector<double> sorted(points.rows());
  for (int64_t row = 0; row < points.rows(); ++row) sorted[row] = points.At(row, 0);
  std::ranges::sort(sorted);
  std::vector<double> below(sorted.size() + 1);
  std::partial_sum(sorted.begin(), sorted.end(), below.begin() + 1);
  double expected = 0;
  for (int64_t query = 0; query < kMinFarFieldPoints; ++query) {
    const double x = points.At(query, 0);
    const int64_t less = std::ranges::lower_bound(sorted, x) - sorted.begin();
    expected += x * static_cast<double>(2 * less - points.rows()) + below.back() - 2 * below[less];
  }
  EXPECT_NEAR(total, expected, 2e-6 * expected);
}

TEST_P(FleetTest, APeriodicSetIsNotTakenForAnOpenOne) {
  const Space space = {{MetricKind::kSquaredEuclidean}, {1, 1}};
  const LoadedSet set(Start({}), space, Draw({50, 1, 2}).points);
  EXPECT_FALSE(TakesLinearTime({set.segments(), space.metric, Reduction::kSums, set.AllRows()}));
}

// The two segments are replicated and sharded, so the merged rows come from every device.
TEST_P(FleetTest, CompactionMovesRowsWithTheirIdsAndDefects) {
  Problem problem = Draw({600, 4, 5});
  for (int axis = 0; axis < 5; ++axis) problem.points.Set(590, axis, 0);
  const LoadedSet single(Single(), {}, problem.points, Worn(600));
  const LoadedSet set(Start({.replica_bytes = 15'000}), {}, problem.points, Worn(600));
  ASSERT_EQ(set.segments().front().segment->shards().size(), 1);
  ASSERT_EQ(set.segments().back().segment->shards().size(), kDevices);

  const SharedSegment expected = OrThrow(engine().Compact(single.segments(), {}));
  for (const SegmentOptions& options : {SegmentOptions{}, {.metrics = {Metric{}}}}) {
    const LoadedSet merged(fleet(), {}, {{OrThrow(fleet().Compact(set.segments(), options))}});
    EXPECT_EQ(ReadAll(fleet(), merged.segment()), ReadAll(engine(), *expected));
    EXPECT_TRUE(Same(merged.Search(problem.queries.view(), Goal::kList, {}),
                     single.Search(problem.queries.view(), Goal::kList, {})));
    const auto undefined = FindUndefined(merged.segments(), {MetricKind::kCosine});
    ASSERT_TRUE(undefined);
    EXPECT_EQ(undefined->id, Worn(600).ids[590]);
  }
}

// Two thirds of these 25 MiB come from other devices, in two parcels.
TEST_P(FleetTest, ACopyOfManyRowsKeepsTheirOrder) {
  constexpr int kDim = 33'000;
  const PointSet points =
      PointSet::Tabulate(kFloat64, 96, kDim, [](int64_t row, int) { return row; });
  const PointsView view = points;
  const std::vector<DefectSet> defects(96);
  Start({.replica_bytes = kShardAll});
  const SharedSegment sharded = OrThrow(fleet().Load({&view, 1}, {.defects = defects}));
  const SharedSegment copy = OrThrow(fleet().Gather({{{sharded.get(), 0, 96}}}, {}));
  EXPECT_TRUE(ReadAll(fleet(), *copy) == ReadAll(fleet(), *sharded));
}

TEST_P(FleetTest, ASetLargerThanOneDeviceFitsAndARefusalLeavesNothing) {
  constexpr int64_t kEach = 1 << 20;
  Start({.memory_bytes = kEach});
  const Problem problem = Draw({4200, 2, 64});
  ASSERT_GT(problem.points.view().bytes(), kEach);
  {
    const LoadedSet set({"", &fleet(), Path::kDirect}, {}, problem.points);
    const std::vector<int64_t> held = ResidentBytes();
    EXPECT_THAT(held, Each(Gt(0)));
    EXPECT_EQ(std::reduce(held.begin(), held.end()), set.segment().bytes());
    EXPECT_THAT(Load(problem.points).status(),
                StatusIs(absl::StatusCode::kResourceExhausted, HasSubstr("more bytes")));
    EXPECT_EQ(ResidentBytes(), held);
    EXPECT_EQ(set.Find(set.Rows(4199, 1), {.limit = 1}), (List{{0, 4199}}));
  }
  EXPECT_THAT(ResidentBytes(), Each(0));
  EXPECT_EQ(fleet().memory().working, 0);
}

// Or sets that fitted in the order of their writing might not in the order of their loading.
TEST_P(FleetTest, ReplicasTakeNoRoomThatOtherSetsWerePromised) {
  Start({.memory_bytes = 4 << 20});
  int64_t promised = 1;
  while (fleet().CheckRoom(promised + 1024).ok()) promised += 1024;
  const Problem problem = Draw({500, 1, 3});
  for (int round = 0; round < 2; ++round) {
    std::vector<SharedSegment> loaded;
    do {
      loaded.push_back(OrThrow(Load(problem.points)));
    } while (fleet().FootprintOf({{LiveSegment{loaded.back()}}}).copies == kDevices);
    EXPECT_GT(loaded.size(), 5);
    EXPECT_EQ(fleet().CheckRoom(promised - std::ssize(loaded) * loaded.back()->bytes()),
              absl::OkStatus());
  }
}

TEST_P(FleetTest, OneFailedDeviceFailsTheEngineOnce) {
  std::atomic<int> faults = 0;
  std::atomic<int> told = 0;
  const Route route = Start({.on_failure = [&](const absl::Status&) { ++told; },
                             .on_wait =
                                 [&] {
                                   if (faults-- > 0) throw DeviceError("an illegal address");
                                 }});
  const Problem problem = Draw({100, 1, 3});
  const LoadedSet set(route, {}, problem.points);
  faults = 2;
  EXPECT_EQ(DevicesUsedBy([&] { EXPECT_ANY_THROW(set.Find(problem.queries.view(), {})); }), 1);
  EXPECT_THAT(fleet().health(), StatusIs(absl::StatusCode::kUnavailable, HasSubstr("illegal")));
  EXPECT_EQ(DevicesUsedBy([&] { EXPECT_EQ(Load(problem.points).status(), fleet().health()); }), 0);
  EXPECT_EQ(told, 1);
}

TEST_P(FleetTest, ListsItsDevicesAndRefusesThoseThatDoNotExist) {
  Start({});
  EXPECT_EQ(fleet().Describe(), "3 x " + engine().Describe());
  EXPECT_EQ(std::ssize(OrThrow(Engine::Create(GetParam(), {.devices = {}}))->Report()),
            CountDevices(GetParam().backend));
  std::vector<int> wrong(kMaxDevices + 1);
  if (GetParam().backend == Backend::kCuda) wrong = {0, CountDevices(Backend::kCuda)};
  EXPECT_EQ(Engine::Create(GetParam(), {.devices = wrong}).status().code(),
            absl::StatusCode::kInvalidArgument);
}

}  // namespace
}  // namespace vernier::kernels
