// What a server counts. tests/monitoring has the HTTP port, the log and Prometheus.
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/end_to_end/service_test.h"

namespace vernier::test {
namespace {

class TelemetryTest : public ServiceTest {
 protected:
  // Of the series that start with `prefix`, once every call has ended.
  std::vector<double> Values(const std::string& prefix) {
    AwaitOpenCalls(0);
    const std::string page = server().Metrics();
    std::vector<double> values;
    for (const absl::string_view view : absl::StrSplit(page, '\n')) {
      const std::string line(view);
      if (line.starts_with(prefix)) values.push_back(std::stod(line.substr(line.rfind(' '))));
    }
    return values;
  }
  double Value(const std::string& series) { return Values(series + " ").at(0); }
};
VERNIER_INSTANTIATE_BACKENDS(TelemetryTest);

std::string Query(int tag, const std::string& set, int k, const std::string& point) {
  return absl::StrCat("queries { tag: ", tag, " nearest { k: ", k, " data { set: '", set,
                      "' } queries { points { dimension: 1 float64: ", point, " } } } }");
}

TEST_P(TelemetryTest, EachQueryOfAPipelineCountsOnceUnderItsOwnCode) {
  call().Load("line", Line(20'000));
  std::string message = Query(0, "missing", 1, "0") + Query(1, "line", 2, "0");
  int tag = 2;
  // A bundle whose reply spans messages, and one that falls apart for its one bad query.
  for (int i = 0; i < 10; ++i) message += Query(tag++, "line", 20'000, "5");
  for (const char* point : {"1", "nan", "3"}) message += Query(tag++, "line", 1, point);
  ASSERT_THAT(call().Pipe({message}), Succeeds());

  EXPECT_EQ(Value(R"(vernier_pipeline_queries_total{code="OK"})"), 13);
  EXPECT_EQ(Value(R"(vernier_pipeline_queries_total{code="NOT_FOUND"})"), 1);
  EXPECT_EQ(Value(R"(vernier_pipeline_queries_total{code="INVALID_ARGUMENT"})"), 1);
  EXPECT_EQ(Value("vernier_pipeline_query_duration_seconds_count"), tag);
  EXPECT_EQ(Value(R"(vernier_calls_total{method="Pipeline",code="OK"})"), 1);
}

TEST_P(TelemetryTest, ACallThatItsClientCancelsIsNotCountedAsOk) {
  grpc::ClientContext context;
  const auto pipeline = call().stub().Pipeline(&context);
  AwaitOpenCalls(1);
  context.TryCancel();
  EXPECT_EQ(Value(R"(vernier_calls_total{method="Pipeline",code="CANCELLED"})"), 1);
  EXPECT_EQ(Value(R"(vernier_calls_total{method="Pipeline",code="OK"})"), 0);
}

TEST_P(TelemetryTest, OnlyTheLargestSetsHaveSeriesAndTheRestAreSummed) {
  constexpr int kSets = 53;
  for (int i = 1; i < kSets; ++i) call().Load(absl::StrCat("small ", i), Line(1));
  call().Load("the largest", Line(10'000));
  double bytes = 0;
  for (const std::string& name : call().ListNames()) bytes += call().Get(name).set.device_bytes();

  const std::vector<double> named = Values("vernier_set_memory_bytes{");
  EXPECT_EQ(named.size(), 50);
  EXPECT_EQ(Value(R"(vernier_set_points{set="the largest"})"), 10'000);
  EXPECT_EQ(Value(R"(vernier_sets{state="loaded"})"), kSets);
  EXPECT_EQ(std::accumulate(named.begin(), named.end(), Value("vernier_other_sets_memory_bytes")),
            bytes);
}

TEST_P(TelemetryTest, AListOfSetsCountsInTheMemoryForReplies) {
  constexpr int kSets = 100;
  for (int i = 0; i < kSets; ++i) {
    ASSERT_THAT(call().Create(absl::StrCat("name: '", i, "' schema { dimension: 1 }")), Succeeds());
  }
  ASSERT_EQ(call().ListNames().size(), kSets);
  EXPECT_GT(server().usage().peak_reply_bytes, int64_t{kSets * sizeof(v1::PointSet)});
}

}  // namespace
}  // namespace vernier::test
