// A writer and two readers, as real processes.
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <future>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "client/client.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/replicas/cluster.h"

namespace vernier::test {
namespace {

constexpr int kDimension = 64;

Points Random(int rows, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<double> values(rows * kDimension);
  for (double& value : values) value = std::normal_distribution()(random);
  return {std::move(values), kDimension};
}

// Asks a reader until it has a version. Each question waits for its answer, so this does not spin.
void AwaitVersion(const Client& reader, const SetInfo& set) {
  for (;;) {
    const absl::StatusOr<SetInfo> copy = reader.GetSet(set.name);
    if (copy.ok() && copy->uid == set.uid && copy->version >= set.version) return;
    ASSERT_TRUE(copy.ok() || absl::IsNotFound(copy.status())) << copy.status();
  }
}

std::vector<Neighbor> Answer(const Client& client) {
  const Points queries = Random(4, 0);
  std::vector<Neighbor> hits;
  for (const auto& batch : client.Nearest("s", queries, {.k = 20})) {
    hits.insert(hits.end(), batch.value().begin(), batch.value().end());
  }
  return hits;
}

TEST(ClusterTest, ReadersGiveTheWritersBitsThroughRewritesOfItsFiles) {
  const Cluster cluster;
  const Client writer(cluster.writer());
  std::vector<int64_t> ids;
  ids.reserve(1000);
  for (int64_t id = 0; id < 1000; ++id) ids.push_back(3 * id);
  for (int round = 0; round < 10; ++round) {
    if (round == 7) {
      ASSERT_EQ(writer.DeleteSet("s"), absl::OkStatus());
    }
    if (round % 7 == 0) writer.CreateSet("s", {.dimension = kDimension}).value();
    const Points points = Random(1000, round + 1);  // Half a MiB, so that files are soon rewritten.
    writer.Write("s", {.points = points, .ids = ids}, {.replace = round == 8}).value();
    const SetInfo set = writer.DeletePoints("s", {Answer(writer).front().id}).value().set;
    for (const std::string& address : cluster.readers()) {
      const Client reader(address);
      AwaitVersion(reader, set);
      EXPECT_EQ(Answer(reader), Answer(writer)) << "round " << round;
      EXPECT_EQ(ReasonOf(reader.DeletePoints("s", {0}).status()), "READ_ONLY");
    }
  }
}

// Each call is checked, and a client has one attempt. Another writes all the while.
TEST(ClusterTest, KillingReadersFailsNoCall) {
  Cluster cluster;
  const Client writer(cluster.writer());
  writer.CreateSet("s", {.dimension = kDimension}).value();
  const Points points = Random(100, 1);
  const SetInfo set = writer.Write("s", points).value().set;
  for (const std::string& reader : cluster.readers()) AwaitVersion(Client(reader), set);

  std::deque<std::atomic<int>> answers(4);
  std::deque<std::jthread> callers;
  for (int i = 0; i < std::ssize(answers); ++i) {
    callers.emplace_back([&, i](const std::stop_token& stop) {
      const Client client(cluster.writer(),
                          {.retry = {1}, .pipelines = i / 2, .readers = cluster.readers()});
      for (int row = 0; !stop.stop_requested(); row = (row + 1) % 100) {
        const PointsView query = PointsView(points).Slice(row, 1);
        const auto table = i % 2 == 0 ? client.NearestTable("s", query, {.k = 1})
                                      : client.NearestAsync("s", query, {.k = 1}).get();
        EXPECT_EQ(table.ok() ? (*table)[0].ids[0] : -1, row) << table.status();
        ++answers[i];
        answers[i].notify_one();
      }
    });
  }
  for (int killed = 0; killed <= 2; ++killed) {
    writer.Write("s", Random(1, 100 + killed)).value();
    for (std::atomic<int>& count : answers) {
      for (int seen = count, goal = seen + 20; seen < goal; seen = count) count.wait(seen);
    }
    if (killed == 2) break;
    EXPECT_GT(Client(cluster.readers()[killed]).GetStats().value().queries, 0);
    cluster.KillReader(killed);
  }
}

TEST(ClusterTest, TheBenchCountsNoErrorWhenAReaderIsKilled) {
  for (const char* via : {"calls", "pipeline", "blocking"}) {
    Cluster cluster;
    Process bench({Sibling("vernier"), "bench", "--server", cluster.writer(), "--readers",
                   cluster.readers()[0] + "," + cluster.readers()[1], "--via", via, "--points=500",
                   "--dimension=8", "--concurrency=8", "--warmup=0", "--duration=2", "--json=-"});
    std::future<int> status = std::async(std::launch::async, [&] { return bench.Wait(); });
    const Client victim(cluster.readers()[0]);
    while (victim.GetStats().value().queries < 8) {
      ASSERT_EQ(status.wait_for(std::chrono::seconds(0)), std::future_status::timeout)
          << "the reader got no load";
    }
    cluster.KillReader(0);
    EXPECT_EQ(status.get(), 0) << bench.output();
    EXPECT_THAT(bench.output(), testing::HasSubstr("\"steps\""));
    EXPECT_THAT(bench.output(), testing::Not(testing::ContainsRegex(R"("errors": \{\s*")")));
  }
}

}  // namespace
}  // namespace vernier::test
