// Many callers, and callers that stop reading or writing.
#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/service_test.h"
#include "tests/support/generate.h"

namespace vernier::test {
namespace {

using std::chrono::milliseconds;
using ::testing::AnyOf;
using ::testing::ElementsAre;

constexpr char kEverything[] = "data { set: 'line' } radius: inf";

class LoadTest : public ServiceTest {
 protected:
  void SetUp() override {
    ServiceTest::SetUp();
    if (!IsSkipped() && !HasFailure()) RestartWithOneLane();
  }

  std::future<Answer> Start(const Proto<v1::NearestRequest>& request) {
    return std::async(std::launch::async, [this, request] { return call().Nearest(request); });
  }
  std::future<Answer> StartRadius(const Proto<v1::RadiusRequest>& request) {
    return std::async(std::launch::async, [this, request] { return call().Radius(request); });
  }
};
VERNIER_INSTANTIATE_BACKENDS(LoadTest);

TEST_P(LoadTest, ConcurrentCallersShareALaunchAndGetTheBitsThatTheyGetAlone) {
  constexpr int kCallers = 256;
  call().Load("set", Generate(Gaussian, kFloat32, 5000, 32, /*seed=*/1));
  std::vector<v1::NearestRequest> requests;
  std::vector<Answer> alone;
  for (int i = 0; i < kCallers; ++i) {
    auto request = Parse<v1::NearestRequest>(absl::StrCat("data { set: 'set' } k: ", 1 + i % 40));
    *request.mutable_queries()->mutable_points() =
        ToPoints(Generate(Gaussian, i % 3 == 0 ? kFloat64 : kFloat32, 1, 32, /*seed=*/2 + i));
    alone.push_back(call().Nearest(requests.emplace_back(request)));
    ASSERT_EQ(alone.back().lists.at(0).size(), request.k());
  }
  ASSERT_EQ(launches(), kCallers);

  std::vector<std::future<Answer>> together(kCallers);
  {
    LongJob busy(server().scheduler());
    for (int i = 0; i < kCallers; ++i) together[i] = Start(requests[i]);
    busy.AwaitWaiting(kCallers);
  }
  for (int i = 0; i < kCallers; ++i) EXPECT_EQ(together[i].get().lists, alone[i].lists);
  EXPECT_EQ(launches(), kCallers + 1);

  grpc::ClientContext context;
  v1::GetStatsResponse stats;
  ASSERT_TRUE(call().stub().GetStats(&context, {}, &stats).ok());
  EXPECT_EQ(stats.queries(), 2 * kCallers);
  EXPECT_THAT(stats.batch_sizes(), ElementsAre(kCallers, 0, 0, 0, 0, 0, 0, 0, 1));
  EXPECT_GT(stats.busy_micros(), 0);
}

TEST_P(LoadTest, ABadQueryDoesNotHarmItsBatchMates) {
  call().Load("ties", Ties());
  const auto start = [&](const char* point, int k) {
    return Start(absl::StrCat("data { set: 'ties' } k: ", k,
                              " queries { points { dimension: 2 float64: [", point, "] } }"));
  };
  std::future<Answer> one;
  std::future<Answer> four;
  std::future<Answer> overflow;
  {
    LongJob busy(server().scheduler());
    one = start("0, 0", 1);
    four = start("0, 0", 4);
    overflow = start("1.5e308, 1.5e308", 1);
    EXPECT_THAT(start("nan, 0", 1).get(), IsInvalid("UNDEFINED_DISTANCE", "row 0, column 0"));
    busy.AwaitWaiting(3);
  }
  EXPECT_THAT(one.get().Ids(0), ElementsAre(4));
  EXPECT_THAT(four.get().Ids(0), ElementsAre(4, 0, 1, 2));
  EXPECT_EQ(overflow.get().code, grpc::OUT_OF_RANGE);
  EXPECT_EQ(launches(), 1);
}

TEST_P(LoadTest, DifferentRadiiShareALaunch) {
  call().Load("line", Line(10));
  const std::string origin = "data { set: 'line' } queries { subset { set: 'line' ids: 0 } }";
  std::future<Answer> near;
  std::future<Answer> far;
  {
    LongJob busy(server().scheduler());
    near = StartRadius(origin + "radius: 1");
    far = StartRadius(origin + "radius: 5 limit: 2 exclude_self: true");
    busy.AwaitWaiting(2);
  }
  EXPECT_THAT(near.get().Ids(0), ElementsAre(0, 1));
  const Answer capped = far.get();
  EXPECT_THAT(capped.Ids(0), ElementsAre(1, 2));
  EXPECT_THAT(capped.totals, ElementsAre(5));
  EXPECT_EQ(launches(), 1);
}

TEST_P(LoadTest, NearestAndRadiusQueriesShareALaunch) {
  call().Load("line", Line(10));
  const std::string three = "data { set: 'line' } queries { points { dimension: 1 float32: 3 } }";
  std::future<Answer> nearest;
  std::future<Answer> whole;
  std::future<Answer> capped;
  {
    LongJob busy(server().scheduler());
    nearest = Start(three + "k: 2");
    whole = StartRadius(three + "radius: 1 limit: 4");
    capped = StartRadius(three + "radius: 4 limit: 3");
    busy.AwaitWaiting(3);
  }
  EXPECT_THAT(nearest.get().Ids(0), ElementsAre(3, 2));
  for (const auto& [answer, total] : {std::pair(whole.get(), 3), std::pair(capped.get(), 8)}) {
    EXPECT_THAT(answer.Ids(0), ElementsAre(3, 2, 4));
    EXPECT_THAT(answer.totals, ElementsAre(total));
  }
  EXPECT_EQ(launches(), 1);
}

TEST_P(LoadTest, AQueryKeepsItsVersionWhileTheSetChanges) {
  call().Load("line", Line(3));
  std::future<Answer> pinned;
  {
    LongJob busy(server().scheduler());
    pinned = Start("data { set: 'line' } k: 9");
    busy.AwaitWaiting(1);
    call().Append("line", Line(3));
    EXPECT_THAT(call().Delete("line"), Succeeds());
  }
  const Answer answer = pinned.get();
  EXPECT_EQ(answer.header.data_version(), 2);
  EXPECT_THAT(answer.Ids(0), ElementsAre(0, 1, 2));
}

TEST_P(LoadTest, ADeadlineBehindALongJobFreesItsPlaceWithoutWaitingForIt) {
  call().Load("line", Line(3));
  const LongJob busy(server().scheduler());
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + milliseconds(50));
  const auto reader = call().stub().Radius(&context, Parse<v1::RadiusRequest>(kEverything));
  EXPECT_EQ(reader->Finish().error_code(), grpc::DEADLINE_EXCEEDED);
  AwaitOpenCalls(0);
  EXPECT_EQ(server().scheduler().counters().waiting, 0);
}

TEST_P(LoadTest, ACancellationBehindALongJobFreesItsPlaceWithoutWaitingForIt) {
  call().Load("line", Line(3));
  LongJob busy(server().scheduler());
  grpc::ClientContext context;
  const auto reader = call().stub().Radius(&context, Parse<v1::RadiusRequest>(kEverything));
  busy.AwaitWaiting(1);
  context.TryCancel();
  AwaitOpenCalls(0);
  EXPECT_EQ(launches(), 0);
}

TEST_P(LoadTest, AQueryRunsBesideALongJob) {
  Restart({});
  call().Load("line", Line(3));
  const LongJob busy(server().scheduler());
  EXPECT_THAT(call().Nearest("data { set: 'line' } k: 2").Ids(2), ElementsAre(2, 1));
}

TEST_P(LoadTest, AFullQueueRefusesAtOnceWithAHintAndLowPriorityFirst) {
  RestartWithOneLane({.queue = {.memory = 10'000}});
  call().Load("line", Line(3));
  const std::string query = "data { set: 'line' } k: 1 priority: PRIORITY_";
  std::vector<std::future<Answer>> admitted;
  {
    LongJob busy(server().scheduler());
    for (const char* priority : {"LOW", "HIGH", "HIGH"}) {
      admitted.push_back(Start(query + priority));
      busy.AwaitWaiting(std::ssize(admitted));
      const Answer refused = call().Nearest(query + "LOW");
      EXPECT_THAT(refused, FailsWith(grpc::UNAVAILABLE, "OVERLOADED", "try again in"));
      EXPECT_GE(refused.retry_after, milliseconds(10));
    }
  }
  for (std::future<Answer>& answer : admitted) EXPECT_THAT(answer.get(), Succeeds());
  EXPECT_EQ(server().scheduler().counters().refused, 3);
  EXPECT_THAT(call().Nearest("data { set: 'line' } k: 1 priority: 9"),
              IsInvalid("INVALID_FIELD", "priority"));
}

// The whole answer would be 6.4 GB, in 6,667 launches or more.
TEST_P(LoadTest, AStoppedReaderHoldsTwoWindowsAndThenLosesItsCall) {
  constexpr int64_t kWindow = 1 << 20;
  constexpr int64_t kMessage = 1 << 20;
  Restart({.stall_timeout = milliseconds(300), .slices = {.window = kWindow}});
  call().Load("line", Line(20'000));
  grpc::ClientContext context;
  const auto reader = call().stub().Radius(&context, Parse<v1::RadiusRequest>(kEverything));
  v1::RadiusResponse message;
  ASSERT_TRUE(reader->Read(&message));
  EXPECT_THAT(AnotherCaller().Nearest("data { subset { set: 'line' ids: 1 } } k: 1"), Succeeds());

  AwaitOpenCalls(0);
  EXPECT_LE(server().usage().peak_reply_bytes, 2 * kWindow + kMessage + 1024);
  EXPECT_LT(launches(), 100);
  while (reader->Read(&message)) {
  }
  EXPECT_EQ(reader->Finish().error_code(), grpc::CANCELLED);
}

TEST_P(LoadTest, AThousandStoppedReadersStayInTheBudgetAndOthersAreServed) {
  constexpr int kReaders = 1000;
  constexpr int64_t kMemory = 32 << 20;
  Restart({.reply_memory = kMemory, .queue = {.crowd = 2 * kReaders}});
  call().Load("line", Line(2000));  // Each answer would be 64 MB.
  const Caller stalling = AnotherCaller(/*window=*/1024);
  std::vector<grpc::ClientContext> contexts(kReaders);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::RadiusResponse>>> readers;
  for (grpc::ClientContext& context : contexts) {
    readers.push_back(stalling.stub().Radius(&context, Parse<v1::RadiusRequest>(kEverything)));
    readers.back()->WaitForInitialMetadata();
  }
  AwaitOpenCalls(kReaders);
  EXPECT_EQ(call().Nearest("data { set: 'line' } k: 5").lists.size(), 2000);
  for (grpc::ClientContext& context : contexts) context.TryCancel();
  AwaitOpenCalls(0);
  EXPECT_GT(server().usage().peak_reply_bytes, kMemory / 2);
  EXPECT_LE(server().usage().peak_reply_bytes, kMemory);
}

TEST_P(LoadTest, CancellationsAtAnyMomentLeaveTheServerWhole) {
  Restart({.slices = {.window = 1 << 14}});
  call().Load("line", Line(300));
  const auto storm = [&](uint64_t seed) {
    const Caller caller = AnotherCaller();
    Random random(seed);
    for (int i = 0; i < 50; ++i) {
      grpc::ClientContext context;
      auto request = Parse<v1::RadiusRequest>(kEverything);
      if (random.OneIn(3)) *request.mutable_data()->mutable_points() = ToPoints(Line(200));
      const auto reader = caller.stub().Radius(&context, request);
      if (random.OneIn(5)) caller.Append("line", Line(1));
      v1::RadiusResponse message;
      for (int64_t reads = random.Below(4); reads > 0; --reads) EXPECT_TRUE(reader->Read(&message));
      context.TryCancel();
      while (reader->Read(&message)) {
      }
      EXPECT_THAT(reader->Finish().error_code(), AnyOf(grpc::CANCELLED, grpc::OK));
    }
  };
  std::vector<std::jthread> callers(8);
  for (size_t i = 0; i < callers.size(); ++i) callers[i] = std::jthread(storm, i);
  callers.clear();
  const Answer answer = call().Radius(kEverything);
  EXPECT_EQ(answer.lists.at(0).size(), call().Get("line").set.point_count());
}

TEST_P(LoadTest, AStalledWriteIsCancelledAndLeavesNothing) {
  Restart({.stall_timeout = milliseconds(300)});
  call().Load("line", Line(3));
  grpc::ClientContext context;
  v1::WritePointsResponse response;
  const auto writer = call().stub().WritePoints(&context, &response);
  writer->Write(
      Parse<v1::WritePointsRequest>("header { set: 'line' } points { dimension: 1 float32: 1 }"));
  EXPECT_EQ(writer->Finish().error_code(), grpc::CANCELLED);
  AwaitOpenCalls(0);
  EXPECT_EQ(call().Get("line").set.version(), 2);
}

TEST_P(LoadTest, CallsPastTheCapAreRefusedAtOnce) {
  RestartWithOneLane({.max_calls = 2});
  call().Load("line", Line(3));
  AwaitOpenCalls(0);
  std::future<Answer> first;
  std::future<Answer> second;
  {
    LongJob busy(server().scheduler());
    first = StartRadius(kEverything);
    second = StartRadius(kEverything);
    busy.AwaitWaiting(2);
    const auto refused = FailsWith(grpc::UNAVAILABLE, "TOO_MANY_CALLS", "2 calls");
    EXPECT_THAT(call().Radius(kEverything), refused);
    EXPECT_THAT(call().Pipe({}), refused);
    EXPECT_THAT(call().Get("line"), Succeeds());
    EXPECT_THAT(call().Write({"header { set: 'line' }"}), refused);
  }
  EXPECT_THAT(first.get(), Succeeds());
  EXPECT_THAT(second.get(), Succeeds());
  AwaitOpenCalls(0);
  EXPECT_THAT(call().Radius(kEverything), Succeeds());
}

}  // namespace
}  // namespace vernier::test
