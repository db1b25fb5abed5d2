// The client over a mock connection, whose clock moves only when it is waited on.
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "client/client.h"
#include "client/mock_connection.h"
#include "gmock/gmock.h"
#include "tests/client/client_test.h"

namespace vernier::test {
namespace {

using ::absl::Milliseconds;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::InvokeArgument;
using ::testing::Le;
using ::testing::Return;
using ::testing::SizeIs;

absl::Status Lost() { return absl::UnavailableError("lost"); }

v1::ErrorStatus Overloaded(int seconds) {
  v1::ErrorStatus error;
  error.set_code(static_cast<int>(absl::StatusCode::kUnavailable));
  const auto add = [&](const auto& detail, const std::string& type) {
    v1::ErrorStatus::Detail& added = *error.add_details();
    added.set_type_url("type.googleapis.com/google.rpc." + type);
    added.set_value(detail.SerializeAsString());
  };
  v1::ErrorInfo info;
  info.set_reason("OVERLOADED");
  add(info, "ErrorInfo");
  v1::RetryInfo retry;
  retry.mutable_retry_delay()->set_seconds(seconds);
  add(retry, "RetryInfo");
  return error;
}

// Gives each of a query's points one neighbour, whose id is the version.
v1::TaggedAnswer Answer(const v1::TaggedQuery& query, int64_t version) {
  const size_t count = query.nearest().queries().points().raw().size() / sizeof(double);
  v1::TaggedAnswer answer;
  answer.set_tag(query.tag());
  v1::NearestResponse& response = *answer.mutable_nearest();
  response.mutable_header()->set_data_version(version);
  response.mutable_header()->set_query_count(static_cast<int64_t>(count));
  for (size_t i = 0; i < count; ++i) {
    response.mutable_lists()->add_sizes(1);
    response.mutable_lists()->add_ids(version);
    response.mutable_lists()->add_distances(0);
  }
  return answer;
}

using Reply = CannedReply<v1::TaggedAnswer>;

auto Answers(int64_t version, const absl::Status& end = absl::OkStatus()) {
  return [=](const v1::TaggedQuery& query, absl::Time /*deadline*/) {
    return std::make_unique<Reply>(std::vector{Answer(query, version)}, end);
  };
}

auto Fails(const absl::Status& failure) {
  return [=] { return std::make_unique<Reply>(std::vector<v1::TaggedAnswer>(), failure); };
}

std::set<int64_t> VersionsIn(const NeighborTable& table) {
  std::set<int64_t> versions;
  for (const Neighbor& hit : All(table)) versions.insert(hit.id);
  return versions;
}

auto Between(int least, int most) { return AllOf(Ge(Milliseconds(least)), Le(Milliseconds(most))); }

class MockTest : public ::testing::Test {
 protected:
  MockTest() {
    ON_CALL(mock(), Now).WillByDefault([this] { return now_; });
    ON_CALL(mock(), After).WillByDefault([this](absl::Duration delay, const auto& action) {
      waits_.push_back(delay);
      now_ += delay;
      action();
    });
  }

  MockConnection& mock() const { return *mock_; }
  Client Connect(const ClientOptions& options = {}) const { return Client(mock_, options); }
  const std::vector<absl::Duration>& waits() const { return waits_; }

 private:
  std::shared_ptr<MockConnection> mock_ = std::make_shared<::testing::NiceMock<MockConnection>>();
  absl::Time now_;
  std::vector<absl::Duration> waits_;
};

TEST_F(MockTest, WaitsGrowWithJitterToTheirBound) {
  EXPECT_CALL(mock(), GetSet).Times(6).WillRepeatedly(Return(Lost()));
  const Client client =
      Connect({.retry = {6}, .backoff = {Milliseconds(10), Milliseconds(200), 4}});
  EXPECT_EQ(client.GetSet("a").status(), Lost());
  ASSERT_THAT(waits(), ElementsAre(Between(5, 10), Between(20, 40), Between(80, 160),
                                   Between(100, 200), Between(100, 200)));
  EXPECT_NE(waits()[3], waits()[4]);
}

TEST_F(MockTest, TheServersHintIsHonouredUnlessItPassesTheDeadline) {
  EXPECT_CALL(mock(), GetSet(::testing::_, absl::UnixEpoch() + absl::Seconds(10)))
      .WillOnce(Return(FromServer(Overloaded(7))))
      .WillOnce(Return(FromServer(Overloaded(3))));
  const absl::Status status = Connect({.timeout = absl::Seconds(10)}).GetSet("a").status();
  EXPECT_EQ(RetryDelayOf(status), absl::Seconds(3));
  EXPECT_THAT(waits(), ElementsAre(Between(7025, 7050)));
}

TEST_F(MockTest, ALastingFailureIsNotRepeated) {
  EXPECT_CALL(mock(), GetSet).WillOnce(Return(absl::ResourceExhaustedError("full")));
  EXPECT_TRUE(absl::IsResourceExhausted(Connect().GetSet("a").status()));
}

TEST_F(MockTest, AReplyThatEndsEarlyWithOkIsNotTakenForAWholeOne) {
  EXPECT_CALL(mock(), Start).WillOnce([](const v1::TaggedQuery& query, absl::Time /*deadline*/) {
    v1::TaggedAnswer answer = Answer(query, 1);
    answer.mutable_nearest()->mutable_header()->set_query_count(2);
    return std::make_unique<Reply>(std::vector{answer});
  });
  EXPECT_TRUE(absl::IsDataLoss(Outcome(Connect().Nearest("a", "b", {.k = 1}))));
}

TEST_F(MockTest, ANameThatIsNotTextNeverJoinsAPipeline) {
  EXPECT_CALL(mock(), OpenPipeline).Times(0);
  const Client client = Connect({.pipelines = 1});
  EXPECT_TRUE(absl::IsInvalidArgument(client.NearestTable("\xff", At({1}), {.k = 1}).status()));
}

TEST_F(MockTest, CreatingOrDeletingASetIsRepeatedOnlyIfItWasRefused) {
  EXPECT_CALL(mock(), CreateSet)
      .WillOnce(Return(FromServer(Overloaded(0))))
      .WillOnce(Return(Lost()));
  EXPECT_CALL(mock(), DeleteSet).WillOnce(Return(Lost()));
  EXPECT_EQ(Connect().CreateSet("a", {}).status(), Lost());
  EXPECT_EQ(Connect().DeleteSet("a"), Lost());
}

TEST_F(MockTest, AWriteIsRepeatedUnderItsOwnRequestId) {
  std::map<std::string, int> attempts;
  ON_CALL(mock(), WritePoints).WillByDefault([&](const Connection::NextWrite& next, absl::Time) {
    v1::WritePointsRequest request;
    EXPECT_TRUE(next(request).ok());
    ++attempts[request.header().request_id()];
    while (!request.has_commit() && next(request).ok()) continue;
    return Lost();
  });
  ON_CALL(mock(), DeletePoints).WillByDefault([&](const auto& request, absl::Time) {
    ++attempts[request.request_id()];
    return Lost();
  });
  const Points point = At({1});
  const auto source = [&point](int batches) {
    return [&point, batches]() mutable {
      return batches-- > 0 ? std::optional(WriteBatch{point}) : std::nullopt;
    };
  };
  const Client client = Connect({.retry = {.max_attempts = 3}});
  EXPECT_EQ(client.Write("a", point).status(), Lost());
  EXPECT_EQ(client.WriteFrom("a", source(8)).status(), Lost());
  EXPECT_EQ(client.DeletePoints("a", {1}).status(), Lost());
  EXPECT_THAT(attempts, AllOf(SizeIs(3), ::testing::Each(::testing::Pair(SizeIs(32), 3))));
  EXPECT_EQ(client.WriteFrom("a", source(9), {.request_id = "long"}).status(), Lost());
  EXPECT_EQ(attempts["long"], 1);
}

TEST_F(MockTest, AStreamIsRepeatedOnlyBeforeItsFirstPiece) {
  EXPECT_CALL(mock(), Start).WillOnce(Fails(Lost())).WillOnce(Answers(1, Lost()));
  std::vector<absl::Status> pieces;
  for (const auto& piece : Connect().Nearest("a", At({0}), {})) pieces.push_back(piece.status());
  EXPECT_THAT(pieces, ElementsAre(absl::OkStatus(), Lost()));
}

TEST_F(MockTest, AWholeAnswerStartsAgainAfterALossOrAWrite) {
  EXPECT_CALL(mock(), Start)
      .WillOnce(Answers(1, Lost()))
      .WillOnce(Answers(1))
      .WillOnce(Answers(2))
      .WillOnce(Answers(3))
      .WillOnce(Answers(3));
  const NeighborTable table =
      Connect({.max_request_bytes = 1024 + 807}).NearestTable("a", At(Line(150)), {}).value();
  EXPECT_EQ(table.size(), 150);
  EXPECT_THAT(VersionsIn(table), ElementsAre(3));
}

TEST_F(MockTest, SharesThatSawTwoVersionsGiveWayToOneRequest) {
  std::atomic<int64_t> version = 0;
  EXPECT_CALL(mock(), Start)
      .Times(4 + 1)
      .WillRepeatedly([&](const auto& query, absl::Time deadline) {
        return Answers(++version)(query, deadline);
      });
  const Client client = Connect({.retry = {.max_attempts = 1}, .connections = 4});
  const NeighborTable table = client.NearestTable("a", At(Line(10)), {.k = 1'000'000}).value();
  EXPECT_EQ(table.size(), 10);
  EXPECT_THAT(VersionsIn(table), ElementsAre(5));
}

TEST_F(MockTest, AnAsynchronousCallFollowsTheSameRules) {
  const auto answers = [](int64_t version) {
    return [=](const v1::TaggedQuery& query, absl::Time, const Connection::Fetched& done) {
      EXPECT_EQ(query.nearest().priority(), v1::PRIORITY_LOW);
      done(std::vector{Answer(query, version)});
    };
  };
  EXPECT_CALL(mock(), Fetch)
      .WillOnce(InvokeArgument<2>(FromServer(Overloaded(1))))
      .WillOnce(answers(1))
      .WillRepeatedly(answers(2));
  auto future = Connect({.max_request_bytes = 1024 + 807})
                    .NearestAsync("a", At(Line(150)), {.priority = Priority::kLow});
  EXPECT_THAT(VersionsIn(future.get().value()), ElementsAre(2));
  EXPECT_THAT(waits(), ElementsAre(Between(1025, 1050), Between(50, 100)));
}

TEST_F(MockTest, AReplyWithTooFewListsIsRefused) {
  EXPECT_CALL(mock(), Start).WillOnce([] { return Answers(1)({}, {}); });
  EXPECT_TRUE(absl::IsDataLoss(Connect().NearestTable("a", At({0}), {}).status()));
}

// The far end of a pipeline. A write returns only once the test has asked for the next.
class Peer : public std::enable_shared_from_this<Peer> {
 public:
  std::unique_ptr<Connection::Pipeline> Open() { return std::make_unique<End>(shared_from_this()); }

  v1::PipelineRequest Take() {
    std::unique_lock lock(mutex_);
    const size_t index = asked_++;
    changed_.notify_all();
    changed_.wait(lock, [&] { return requests_.size() > index; });
    return requests_[index];
  }

  void Send(const v1::TaggedAnswer& answer) {
    const std::scoped_lock lock(mutex_);
    *responses_.emplace_back().add_answers() = answer;
    changed_.notify_all();
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  struct End final : Connection::Pipeline {
    explicit End(std::shared_ptr<Peer> far) : peer(std::move(far)) {}

    void Write(const std::string& request) override {
      std::unique_lock lock(peer->mutex_);
      EXPECT_TRUE(peer->requests_.emplace_back().ParseFromString(request));
      peer->changed_.notify_all();
      peer->changed_.wait(lock,
                          [&] { return peer->closed_ || peer->asked_ > peer->requests_.size(); });
    }

    absl::StatusOr<bool> Read(v1::PipelineResponse& response) override {
      std::unique_lock lock(peer->mutex_);
      peer->changed_.wait(lock, [&] { return peer->closed_ || !peer->responses_.empty(); });
      if (peer->responses_.empty()) return false;
      response = peer->responses_.front();
      peer->responses_.pop_front();
      return true;
    }

    void Cancel() override { peer->Close(); }

    std::shared_ptr<Peer> peer;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<v1::PipelineRequest> requests_;
  size_t asked_ = 0;
  std::deque<v1::PipelineResponse> responses_;
  bool closed_ = false;
};

class PipelineTest : public MockTest {
 protected:
  // The stream's threads may hold the mock for a moment after the test.
  PipelineTest() { ::testing::Mock::AllowLeak(&mock()); }

  std::shared_ptr<Peer> ExpectStream() const {
    auto peer = std::make_shared<Peer>();
    ON_CALL(mock(), OpenPipeline).WillByDefault([peer] { return peer->Open(); });
    return peer;
  }
};

TEST_F(PipelineTest, QueriesShareAMessageAndThoseUnansweredFailAtTheEnd) {
  const Client client = Connect({.retry = {.max_attempts = 1}, .pipelines = 1});
  std::shared_ptr<Peer> peer = ExpectStream();
  auto unanswered = client.NearestAsync("a", At({0}), {});
  ASSERT_THAT(peer->Take().queries(), SizeIs(1));
  auto refused = client.NearestAsync("a", At({1}), {});
  auto answered = client.NearestAsync("a", At({2}), {});
  const v1::PipelineRequest both = peer->Take();
  ASSERT_THAT(both.queries(), SizeIs(2));

  peer->Send(Answer(both.queries(1), 7));
  v1::TaggedAnswer refusal;
  refusal.set_tag(both.queries(0).tag());
  *refusal.mutable_error() = Overloaded(1);
  peer->Send(refusal);
  peer->Close();
  EXPECT_THAT(VersionsIn(answered.get().value()), ElementsAre(7));
  EXPECT_EQ(ReasonOf(refused.get().status()), "OVERLOADED");
  EXPECT_TRUE(absl::IsUnavailable(unanswered.get().status()));

  peer = ExpectStream();
  auto later = client.NearestAsync("a", At({3}), {});
  peer->Send(Answer(peer->Take().queries(0), 8));
  EXPECT_THAT(VersionsIn(later.get().value()), ElementsAre(8));
}

TEST_F(PipelineTest, ADeadlineHoldsThoughTheServerIsSilent) {
  std::function<void()> timer;
  EXPECT_CALL(mock(), After(Milliseconds(50), ::testing::_))
      .WillOnce(::testing::SaveArg<1>(&timer));
  const Client client = Connect({.pipelines = 1});
  const std::shared_ptr<Peer> peer = ExpectStream();
  auto hurried = client.NearestAsync("a", At({0}), {.timeout = Milliseconds(50)});
  const v1::TaggedQuery first = peer->Take().queries(0);
  EXPECT_EQ(first.timeout_micros(), 50'000);
  auto patient = client.NearestAsync("a", At({1}), {});

  timer();
  EXPECT_TRUE(absl::IsDeadlineExceeded(hurried.get().status()));
  peer->Send(Answer(first, 1));
  peer->Send(Answer(peer->Take().queries(0), 2));
  EXPECT_THAT(VersionsIn(patient.get().value()), ElementsAre(2));
}

}  // namespace
}  // namespace vernier::test
