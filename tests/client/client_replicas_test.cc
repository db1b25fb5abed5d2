// A client of a writer and its replicas.
#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/internal/fleet.h"
#include "client/internal/floors.h"
#include "client/mock_connection.h"
#include "gmock/gmock.h"
#include "tests/client/client_test.h"

namespace vernier::test {
namespace {

using testing::ElementsAre;
using testing::Return;

// Each reader follows a copy of the writer's disk, and so stays as far behind as a test likes.
class ReplicasTest : public testing::TestWithParam<int> {
 protected:
  ReplicasTest() {
    writer_.emplace(**SharedEngine(kCpu), server::Options(), disk_);
    address_ = writer_->address();
    Load(Writer(), 7);
    StartReaders();
  }

  void StartReaders() {
    options_.readers.clear();
    for (std::optional<TestServer>& reader : readers_) {
      const auto copy = std::make_shared<FakeDisk>();
      for (const auto& [path, contents] : disk_->Files()) copy->Put(path, contents);
      server::Options follow;
      follow.follow = true;
      reader.emplace(**SharedEngine(kCpu), follow, copy);
      options_.readers.push_back(reader->address());
    }
  }

  // Makes the set "s" anew, at version 2 and with one point.
  static void Load(const Client& client, double point, bool ephemeral = false) {
    client.DeleteSet("s").IgnoreError();
    ASSERT_TRUE(client.CreateSet("s", {.dimension = 1, .ephemeral = ephemeral}).ok());
    ASSERT_TRUE(client.Write("s", At({point})).ok());
  }

  // The least point of "s", as each form of call finds it.
  static std::vector<absl::StatusOr<double>> Least(const Client& client) {
    std::vector<absl::StatusOr<double>> found;
    const Points origin = At({0});
    const auto add = [&](const auto& answer, const auto& value) {
      found.push_back(answer.ok() ? absl::StatusOr<double>(value(*answer)) : answer.status());
    };
    const auto first = [](const NeighborTable& table) { return table[0].distances[0]; };
    add(client.NearestAsync("s", origin, {.k = 1}).get(), first);
    add(client.NearestTable("s", origin, {.k = 1}), first);
    for (const auto& batch : client.Nearest("s", origin, {.k = 1})) {
      add(batch, [](const NeighborBatch& lists) { return (*lists.begin()).distance; });
    }
    for (const auto& piece : client.ReadPoints("s")) {
      add(piece, [](const StoredPoints& rows) { return std::ranges::min(ToFloat64(rows.points)); });
    }
    return found;
  }

  static void ExpectLeast(const Client& client, double point) {
    for (const auto& found : Least(client)) EXPECT_EQ(found.value_or(-1), point) << found.status();
  }

  static void ExpectFailure(const Client& client, absl::StatusCode code) {
    for (const auto& found : Least(client)) EXPECT_EQ(found.status().code(), code);
  }

  static int64_t Served(const std::optional<TestServer>& server) {
    return Client(server->address()).GetStats()->queries;
  }

  Client Writer() const { return Client(address_); }
  Client Connect() const { return Client(address_, options_); }

  // NOLINTBEGIN(readability-identifier-naming)
  std::shared_ptr<FakeDisk> disk_ = std::make_shared<FakeDisk>();
  std::optional<TestServer> writer_;
  std::array<std::optional<TestServer>, 2> readers_;
  std::string address_;
  ClientOptions options_ = {.retry = {.max_attempts = 1}, .pipelines = GetParam()};
  // NOLINTEND(readability-identifier-naming)
};

TEST_P(ReplicasTest, QueriesTakeTurnsAndFailOverWithoutAnAttempt) {
  const Client client = Connect();
  ASSERT_TRUE(client.GetSet("s").ok());
  for (int i = 0; i < 10; ++i) ASSERT_TRUE(client.NearestTable("s", At({0}), {.k = 1}).ok());
  EXPECT_THAT((std::array{Served(writer_), Served(readers_[0]), Served(readers_[1])}),
              ElementsAre(0, 5, 5));
  readers_[0].reset();
  ExpectLeast(client, 7);
  EXPECT_THAT((std::array{Served(writer_), Served(readers_[1])}), ElementsAre(0, 8));
  readers_[1].reset();
  ExpectLeast(client, 7);
  writer_.reset();
  ExpectFailure(client, absl::StatusCode::kUnavailable);
}

TEST_P(ReplicasTest, ANewClientSeesWhatAnotherHasWrittenUnlessItTakesStaleReads) {
  ASSERT_TRUE(Writer().Write("s", At({3})).ok());
  ExpectLeast(Connect(), 3);
  options_.stale_reads = true;
  ExpectLeast(Connect(), 7);
}

TEST_P(ReplicasTest, AnEarlierSetOfTheSameNameAndVersionIsNotMistakenForIt) {
  const Client client = Connect();
  ExpectLeast(client, 7);
  Load(client, 5);
  ExpectLeast(client, 5);
  ExpectLeast(Connect(), 5);
  ASSERT_TRUE(client.DeleteSet("s").ok());
  ExpectFailure(client, absl::StatusCode::kNotFound);
  ExpectFailure(Connect(), absl::StatusCode::kNotFound);
}

TEST_P(ReplicasTest, WithNoWriterOnlyAReplicaThatHasTheClientsWritesAnswers) {
  const Client client = Connect();
  ASSERT_TRUE(client.Write("s", At({3})).ok());
  ASSERT_TRUE(client.CreateSet("new", {.dimension = 1}).ok());
  writer_.reset();
  ExpectFailure(client, absl::StatusCode::kUnavailable);
  EXPECT_TRUE(absl::IsUnavailable(client.GetSet("new").status()));
  EXPECT_TRUE(absl::IsUnavailable(client.ListSets().status()));

  const Client other = Connect();
  ExpectLeast(other, 7);
  EXPECT_EQ(other.ListSets().value().size(), 1);
  EXPECT_TRUE(absl::IsNotFound(other.GetSet("new").status()));
  EXPECT_TRUE(absl::IsUnavailable(other.Write("s", At({1})).status()));
}

TEST_P(ReplicasTest, TheWriterServesWhatReplicasLack) {
  Load(Writer(), 4, true);
  StartReaders();
  ExpectLeast(Connect(), 4);
  options_.stale_reads = true;
  ExpectLeast(Connect(), 4);
}

TEST_P(ReplicasTest, TheWriterIsFoundInAList) {
  const std::string replica = readers_[0]->address();
  EXPECT_EQ(ReasonOf(Client(replica).CreateSet("t", {.dimension = 1}).status()), "READ_ONLY");
  const Client client(replica + "," + address_ + ", " + readers_[1]->address(),
                      {.pipelines = GetParam()});
  ExpectLeast(client, 7);
  EXPECT_GT(Served(readers_[0]) + Served(readers_[1]), 0);
  Load(client, 2);
  ExpectLeast(client, 2);
}

TEST_P(ReplicasTest, TheRequestsOfOneQueryStayOnOneServer) {
  options_.max_request_bytes = 2048;
  const Client client = Connect();
  ASSERT_TRUE(client.NearestTable("s", At(Line(1000)), {.k = 1}).ok());
  EXPECT_THAT((std::array{Served(readers_[0]), Served(readers_[1])}),
              testing::UnorderedElementsAre(0, 1000));
}

TEST_P(ReplicasTest, AStreamEndsRatherThanGoOnInAnotherSet) {
  options_.max_request_bytes = 2048;
  options_.stale_reads = true;
  Load(Writer(), 5);
  const Points queries = At(Line(1000));
  absl::Status last;
  for (const auto& batch : Connect().Nearest("s", queries, {.k = 1})) {
    for (std::optional<TestServer>& reader : readers_) reader.reset();
    last = batch.status();
    if (!batch.ok()) continue;
    for (const Neighbor& hit : *batch) EXPECT_EQ(hit.distance, std::abs(hit.query - 7));
  }
  EXPECT_FALSE(last.ok());
}

INSTANTIATE_TEST_SUITE_P(Pipelines, ReplicasTest, testing::Values(0, 2));

TEST(FleetTest, FollowsDnsAndTakesBackAReaderThatAnswers) {
  std::vector<internal::Target> records = {{"a", "readers"}};
  std::map<std::string, std::shared_ptr<testing::NiceMock<MockConnection>>> mocks;
  const auto connect = [&](const internal::Target& target) {
    EXPECT_FALSE(mocks.contains(target.address));
    return mocks[target.address] = std::make_shared<testing::NiceMock<MockConnection>>();
  };
  internal::Fleet fleet("writer", {.readers = {"readers:1"}},
                        {[&](const std::string& /*name*/) { return records; }, connect});
  const auto readers_after = [&](int refreshes) {
    for (int i = 0; i < refreshes; ++i) fleet.Refresh();
    std::vector<std::shared_ptr<const Connection>> readers;
    for (const auto& reader : fleet.members()->readers) readers.push_back(reader->connection);
    return readers;
  };
  const auto expect_readers = [&](const std::vector<std::string>& addresses) {
    const auto readers = readers_after(5);
    ASSERT_EQ(readers.size(), addresses.size());
    for (size_t i = 0; i < readers.size(); ++i) EXPECT_EQ(readers[i], mocks.at(addresses[i]));
  };
  expect_readers({"a"});
  records.push_back({"b", "readers"});
  expect_readers({"a", "b"});
  records.clear();
  expect_readers({"a", "b"});
  records = {{"b", "readers"}};
  expect_readers({"b"});

  using enum internal::Server::Health;
  internal::Server& reader = *fleet.members()->readers.front();
  EXPECT_CALL(*mocks["b"], GetStats)
      .WillOnce(Return(absl::DeadlineExceededError("")))
      .WillOnce(Return(v1::GetStatsResponse()));
  reader.health = kSuspect;
  for (const auto health : {kDown, kUp, kUp}) {
    fleet.Refresh();
    EXPECT_EQ(reader.health.load(), health);
  }
}

TEST(FleetTest, AListedServerThatFailsTheFirstProbeIsLeftOutAsAReader) {
  const auto resolve = [](const std::string& name) {
    return std::vector<internal::Target>(1, internal::Target{name});
  };
  const auto connect = [](const internal::Target& target) {
    auto mock = std::make_shared<testing::NiceMock<MockConnection>>();
    absl::StatusOr<v1::GetStatsResponse> stats = v1::GetStatsResponse();
    if (target.address == "b:1") stats = absl::DeadlineExceededError("");
    ON_CALL(*mock, GetStats).WillByDefault(Return(stats));
    return mock;
  };
  internal::Fleet fleet("a:1,b:1", ClientOptions(), {resolve, connect});
  fleet.Refresh();
  const auto members = fleet.members();
  ASSERT_EQ(members->readers.size(), 2);
  EXPECT_EQ(members->readers[0]->health.load(), internal::Server::Health::kUp);
  EXPECT_EQ(members->readers[1]->health.load(), internal::Server::Health::kDown);
}

TEST(FleetTest, ANameStandsForItsAddresses) {
  using internal::Target;
  EXPECT_THAT(internal::Resolve("localhost:1"),
              testing::Contains(Target{"127.0.0.1:1", "localhost"}));
  for (const char* own : {"127.0.0.1:1", "[::1]:1", "unix:a:1"}) {
    EXPECT_THAT(internal::Resolve(own), ElementsAre(Target{own}));
  }
  EXPECT_THAT(internal::SplitAddresses("a:1, unix:b,"), ElementsAre("a:1", "unix:b"));
  EXPECT_THAT(internal::SplitAddresses("unix:a,b"), ElementsAre("unix:a,b"));
}

TEST(FloorsTest, ALateReplyNeverLowersAFloor) {
  internal::Floors floors;
  const uint64_t early = floors.Ticket();
  floors.Raise("s", {{.uid = 2, .version = 5}}, floors.Ticket());
  floors.Raise("s", {{.uid = 2, .version = 4}}, early);
  floors.Learn("s", {{.uid = 1, .version = 9}}, early);
  EXPECT_TRUE(floors.Find("s")->Admits({2, 5}));
  EXPECT_FALSE(floors.Find("s")->Admits({2, 4}));
  floors.Raise("s", {{.uid = 1, .version = 9}}, early);
  EXPECT_FALSE(floors.Find("s")->Admits({1, 9}));
  floors.Learn("s", {{.uid = 2, .version = 6}}, floors.Ticket());
  EXPECT_TRUE(floors.Find("s")->Admits({2, 6}));
}

}  // namespace
}  // namespace vernier::test
