// Tagged queries on one call.
#include <chrono>
#include <cstdint>
#include <future>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/service_test.h"
#include "tests/support/generate.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;

// A query about one point of the set "line".
std::string At(uint64_t tag, const std::string& point, const std::string& rest = "k: 1",
               const std::string& kind = "nearest", int timeout = 0) {
  return absl::StrCat("queries { tag: ", tag, " timeout_micros: ", timeout, " ", kind,
                      " { data { set: 'line' } queries { points { dimension: 1 float64: ", point,
                      " } } ", rest, " } }");
}

// `count` copies of a message's one query, tagged from `first` on.
v1::PipelineRequest Copies(const std::string& query, uint64_t first, int count) {
  const v1::TaggedQuery one = Parse<v1::PipelineRequest>(query).queries(0);
  v1::PipelineRequest message;
  for (int i = 0; i < count; ++i) (*message.add_queries() = one).set_tag(first + i);
  return message;
}

class PipelineTest : public ServiceTest {
 protected:
  Answer Alone(const v1::TaggedQuery& query) {
    if (query.has_nearest()) return call().Nearest(query.nearest());
    if (query.has_radius()) return call().Radius(query.radius());
    return query.has_matrix() ? call().Matrix(query.matrix()) : call().Reduce(query.reduce());
  }

  void ExpectTheAnswersOfTheirOwnCalls(const std::vector<Proto<v1::PipelineRequest>>& messages) {
    const Answers answers = call().Pipe(messages);
    EXPECT_THAT(answers, Succeeds());
    const auto fields = [](const Answer& a) {
      return std::tuple(a.code, a.reason, a.message, a.header.SerializeAsString(), a.query_ids,
                        a.lists, a.totals, a.ids, a.entries, a.total.SerializeAsString());
    };
    for (const auto& [message] : messages) {
      for (const v1::TaggedQuery& query : message.queries()) {
        ASSERT_TRUE(fields(answers.by_tag.at(query.tag())) == fields(Alone(query)))
            << query.ShortDebugString() << ": " << answers.by_tag.at(query.tag());
      }
    }
  }
};
VERNIER_INSTANTIATE_BACKENDS(PipelineTest);

TEST_P(PipelineTest, QueriesOfEveryKindGetTheAnswersOfTheirOwnCalls) {
  const std::vector<std::string> kinds = {"nearest { k: 3 }",
                                          "nearest { k: 3 max_distance: 2 }",
                                          "nearest { k: 70 metric { kind: METRIC_KIND_COSINE } }",
                                          "nearest { k: 0 }",
                                          "radius { radius: 2.5 }",
                                          "radius { radius: 3 limit: 2 form: RADIUS_FORM_IDS }",
                                          "radius { radius: 3 form: RADIUS_FORM_COUNTS }",
                                          "radius { radii: [1, 2] }",
                                          "matrix {}",
                                          "reduce { reduction: REDUCTION_SUM }"};
  for (const int64_t window : {int64_t{16 * 40}, DefaultSlices().window}) {
    Restart({.slices = {.window = window}});
    call().Load("set", Generate(Gaussian, kFloat32, 300, 5, /*seed=*/1));
    Random random(window);
    std::vector<Proto<v1::PipelineRequest>> messages(3, "");
    for (int tag = 0; tag < 200; ++tag) {
      v1::Side queries;
      *queries.mutable_points() = ToPoints(Generate(Gaussian, random.OneIn(4) ? kFloat64 : kFloat32,
                                                    random.OneIn(8) ? 2 : 1, 5, /*seed=*/2 + tag));
      std::string side;
      EXPECT_TRUE(google::protobuf::TextFormat::PrintToString(queries, &side));
      std::string text = kinds[random.Below(kinds.size())];
      text.insert(text.size() - 1, "data { set: 'set' } queries {" + side + "}");
      (*messages[tag % 3].message.add_queries() = Parse<v1::TaggedQuery>(text)).set_tag(tag);
    }
    ExpectTheAnswersOfTheirOwnCalls(messages);
  }
}

TEST_P(PipelineTest, OneFailureInABundleIsThatQuerysAlone) {
  call().Load("line", Line(5, kFloat64));
  const std::string squared = "k: 2 metric { kind: METRIC_KIND_SQEUCLIDEAN }";
  ExpectTheAnswersOfTheirOwnCalls(
      {At(1, "0") + At(2, "nan") + At(3, "3"),
       At(4, "0", squared) + At(5, "1e200", squared) + At(6, "4", squared),
       At(7, "0", "radii: [1, 2]", "radius") + At(8, "1", "radii: [1, 2]", "radius")});
  const Answers answers = call().Pipe({"queries { tag: 1 }" + At(2, "2")});
  EXPECT_THAT(answers.by_tag.at(1), IsInvalid("INVALID_FIELD", "needs one of"));
  EXPECT_THAT(answers.by_tag.at(2).Ids(0), ElementsAre(2));
}

TEST_P(PipelineTest, LongListsSpanMessagesOfAtMostOneMebibyte) {
  call().Load("line", Line(70'000));
  ExpectTheAnswersOfTheirOwnCalls(
      {At(1, "0", "k: 70000") + At(2, "9", "k: 70000") + At(3, "5", "radius: inf", "radius"),
       Copies(At(0, "7", "k: 255"), 10, 256)});
}

TEST_P(PipelineTest, SingleQueriesShareLaunchesAndMessages) {
  call().Load("line", Line(10));
  const Answers answers = call().Pipe({Copies(At(0, "4"), 0, 2048)});
  ASSERT_EQ(answers.by_tag.size(), 2048);
  for (const auto& [tag, answer] : answers.by_tag) EXPECT_THAT(answer.Ids(0), ElementsAre(4));
  EXPECT_LE(answers.messages, 4 * 8);
  EXPECT_LE(launches(), 4 * 8);
}

TEST_P(PipelineTest, ATimeoutFailsItsQueryWhileTheDeviceIsBusyAndSparesTheOthers) {
  RestartWithOneLane();
  call().Load("line", Line(3));
  grpc::ClientContext context;
  const auto stream = call().stub().Pipeline(&context);
  v1::PipelineResponse message;
  {
    const LongJob busy(server().scheduler());
    stream->Write(Parse<v1::PipelineRequest>(At(1, "2") + At(2, "0", "k: 1", "nearest", 20'000)));
    ASSERT_TRUE(stream->Read(&message));
    EXPECT_EQ(message.answers(0).tag(), 2);
    EXPECT_EQ(message.answers(0).error().code(), grpc::DEADLINE_EXCEEDED);
  }
  ASSERT_TRUE(stream->Read(&message));
  EXPECT_THAT(message.answers(0).nearest().lists().ids(), ElementsAre(2));
  stream->WritesDone();
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_P(PipelineTest, AFloodIsShedInBoundedMemoryAndTheCallGoesOn) {
  RestartWithOneLane({.queue = {.memory = 64 << 10}});
  call().Load("line", Line(3));
  constexpr int kEach = 100;
  std::vector<Proto<v1::PipelineRequest>> messages;
  messages.reserve(100);
  for (int i = 0; i < 100; ++i) messages.emplace_back(Copies(At(0, "1"), i * kEach, kEach));
  std::future<Answers> flood;
  int64_t waiting = 0;
  {
    const LongJob busy(server().scheduler());
    flood = std::async(std::launch::async, [&] { return call().Pipe(messages); });
    Await([&] {
      const server::Scheduler::Counters counters = server().scheduler().counters();
      waiting = counters.waiting;
      return counters.refused / kEach + waiting == std::ssize(messages);
    });
    EXPECT_LE(waiting, 16);
    Await([&] { return server().usage().staged_bytes < waiting * kEach * 1024; });
  }
  const Answers answers = flood.get();
  EXPECT_THAT(answers, Succeeds());
  int64_t served = 0;
  for (const auto& [tag, answer] : answers.by_tag) {
    served += answer.ok() ? 1 : 0;
    EXPECT_TRUE(answer.ok() || (answer.reason == "OVERLOADED" && answer.retry_after.count() > 0));
  }
  EXPECT_EQ(answers.by_tag.size(), messages.size() * kEach);
  EXPECT_EQ(served, waiting * kEach);
}

TEST_P(PipelineTest, AMessageThatCannotBeReadEndsTheCall) {
  EXPECT_THAT(call().Pipe({Copies("queries {}", 0, 65'537)}), IsInvalid("INVALID_FIELD", "65536"));
  v1::PipelineRequest garbled;
  v1::PipelineRequest::GetReflection()->MutableUnknownFields(&garbled)->AddLengthDelimited(1,
                                                                                           "\xff");
  const Answers answers = call().Pipe({Copies("queries {}", 0, 5000), garbled});
  EXPECT_THAT(answers, IsInvalid("INVALID_FIELD", "PipelineRequest"));
  EXPECT_EQ(answers.by_tag.size(), 5000);
}

TEST_P(PipelineTest, AClientThatStopsReadingLosesItsCall) {
  Restart({.stall_timeout = std::chrono::milliseconds(300), .reply_memory = 16 << 20});
  call().Load("line", Line(2000));
  const Caller caller = AnotherCaller(/*window=*/1024);
  grpc::ClientContext context;
  const auto stream = caller.stub().Pipeline(&context);
  stream->Write(Copies("queries { matrix { data { set: 'line' } } }", 0, 100));
  stream->WaitForInitialMetadata();
  AwaitOpenCalls(0);
  for (v1::PipelineResponse message; stream->Read(&message);) {
  }
  EXPECT_FALSE(stream->Finish().ok());
}

TEST_P(PipelineTest, CancellationsAndDisconnectsAtAnyMomentLeaveTheServerWhole) {
  Restart({.slices = {.window = 1 << 14}});
  call().Load("line", Line(300));
  const auto message = Parse<v1::PipelineRequest>(
      At(1, "1") + At(2, "2") + At(3, "nan") + At(4, "5", "radius: inf", "radius", 200) +
      "queries { matrix { data { set: 'line' } } }"
      "queries { nearest { data { subset { set: 'line' ids: [1, 2] } } k: 1 } }");
  const auto storm = [&](uint64_t seed) {
    Random random(seed);
    for (int i = 0; i < 30; ++i) {
      const Caller caller = AnotherCaller();
      grpc::ClientContext context;
      const auto stream = caller.stub().Pipeline(&context);
      for (int64_t writes = 1 + random.Below(4); writes > 0; --writes) stream->Write(message);
      if (random.OneIn(2)) stream->WritesDone();
      v1::PipelineResponse reply;
      for (int64_t reads = random.Below(4); reads > 0; --reads) EXPECT_TRUE(stream->Read(&reply));
      if (random.OneIn(2)) context.TryCancel();
    }
  };
  std::vector<std::jthread> callers(6);
  for (size_t i = 0; i < callers.size(); ++i) callers[i] = std::jthread(storm, i);
  callers.clear();
  EXPECT_THAT(call().Pipe({At(1, "7")}).by_tag.at(1).Ids(0), ElementsAre(7));
}

}  // namespace
}  // namespace vernier::test
