// Many callers, and callers that stop reading or writing.
#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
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

// Keeps the device busy until it is destroyed, so that a test decides what waits together.
class LongJob {
 public:
  explicit LongJob(server::Scheduler& scheduler) : scheduler_(scheduler) {
    const auto task = [released = release_.get_future().share()](kernels::Engine&) {
      released.wait();
      return absl::OkStatus();
    };
    scheduler.Submit({.slice = {task}, .done = [](const auto&) {}});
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

class LoadTest : public ServiceTest {
 protected:
  std::future<Answer> Start(const Proto<v1::NearestRequest>& request) {
    return std::async(std::launch::async, [this, request] { return call().Nearest(request); });
  }
  std::future<Answer> StartRadius(const Proto<v1::RadiusRequest>& request) {
    return std::async(std::launch::async, [this, request] { return call().Radius(request); });
  }

  int64_t launches() { return server().scheduler().counters().launches; }
  void AwaitOpenCalls(int count) {
    Await([&] { return server().usage().open_calls == count; });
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
  EXPECT_EQ(server().scheduler().counters().queries, 2 * kCallers);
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

TEST_P(LoadTest, ADeadlineBehindALongJobIsRefusedWithoutWaitingForIt) {
  call().Load("line", Line(3));
  const LongJob busy(server().scheduler());
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + milliseconds(50));
  const auto reader = call().stub().Radius(&context, Parse<v1::RadiusRequest>(kEverything));
  EXPECT_EQ(reader->Finish().error_code(), grpc::DEADLINE_EXCEEDED);
}

TEST_P(LoadTest, AWithdrawnJobNeverReachesTheDevice) {
  std::stop_source stop;
  std::promise<absl::Status> ending;
  {
    const LongJob busy(server().scheduler());
    server().scheduler().Submit(
        {.slice = {[](kernels::Engine&) { return absl::InternalError("It ran."); }},
         .stop = stop.get_token(),
         .done = [&](const auto& outcome) { ending.set_value(outcome.status()); }});
    stop.request_stop();
  }
  EXPECT_EQ(ending.get_future().get(), absl::CancelledError());
}

// The whole answer would be 6.4 GB, in 6,667 launches or more.
TEST_P(LoadTest, AStoppedReaderHoldsTwoWindowsAndThenLosesItsCall) {
  constexpr int64_t kWindow = 1 << 20;
  Restart({.stall_timeout = milliseconds(300), .slices = {.window = kWindow}});
  call().Load("line", Line(20'000));
  grpc::ClientContext context;
  const auto reader = call().stub().Radius(&context, Parse<v1::RadiusRequest>(kEverything));
  v1::RadiusResponse message;
  ASSERT_TRUE(reader->Read(&message));
  EXPECT_THAT(AnotherCaller().Nearest("data { subset { set: 'line' ids: 1 } } k: 1"), Succeeds());

  AwaitOpenCalls(0);
  EXPECT_LE(server().usage().peak_reply_bytes, 2 * kWindow + sizeof(kernels::Neighbor));
  EXPECT_LT(launches(), 100);
  while (reader->Read(&message)) {
  }
  EXPECT_EQ(reader->Finish().error_code(), grpc::CANCELLED);
}

TEST_P(LoadTest, StoppedReadersShareTheReplyMemoryAndCancellingFreesIt) {
  constexpr int kReaders = 16;
  constexpr int64_t kMemory = 8 << 20;
  Restart({.reply_memory = kMemory});
  call().Load("line", Line(20'000));
  std::vector<grpc::ClientContext> contexts(kReaders);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::RadiusResponse>>> readers;
  for (grpc::ClientContext& context : contexts) {
    readers.push_back(call().stub().Radius(&context, Parse<v1::RadiusRequest>(kEverything)));
    v1::RadiusResponse message;
    ASSERT_TRUE(readers.back()->Read(&message));
  }
  for (grpc::ClientContext& context : contexts) context.TryCancel();
  AwaitOpenCalls(0);
  EXPECT_LE(server().usage().peak_reply_bytes, kMemory + kReaders * 2 * (256 << 10));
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
  Restart({.max_calls = 2});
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
    EXPECT_THAT(call().Write({"header { set: 'line' }"}), refused);
  }
  EXPECT_THAT(first.get(), Succeeds());
  EXPECT_THAT(second.get(), Succeeds());
  AwaitOpenCalls(0);
  EXPECT_THAT(call().Radius(kEverything), Succeeds());
}

}  // namespace
}  // namespace vernier::test
