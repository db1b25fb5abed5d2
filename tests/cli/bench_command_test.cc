// `vernier bench`, in miniature. No test here depends on how fast anything is.
#include <string>

#include "client/bench/report.pb.h"
#include "gmock/gmock.h"
#include "google/protobuf/util/json_util.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"

namespace vernier::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr char kNoSets[] = "name,points,dimension,dtype,metrics\n";

class BenchCommandTest : public ShellTest {
 protected:
  // A closed loop's first call is due as soon as its step begins, so the step has an answer.
  bench::Report Bench(const std::string& flags) const {
    bench::Report report;
    const std::string json = Out("vernier bench --seed 1 --warmup 0 --json - " + flags);
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, &report).ok()) << json;
    return report;
  }
};
VERNIER_INSTANTIATE_BACKENDS(BenchCommandTest);

TEST_P(BenchCommandTest, MakesASetPrintsATableAndCleansUp) {
  const std::string table =
      Out("vernier bench --points 500 --dimension 8 --duration 0.1 --plot p.svg");
  EXPECT_THAT(table, StartsWith("custom: "));
  EXPECT_THAT(table, HasSubstr("64 at once"));
  EXPECT_THAT(folder().Read("p.svg"), HasSubstr("<polyline"));
  EXPECT_EQ(Out("vernier list"), kNoSets);
}

TEST_P(BenchCommandTest, ChecksEveryKindOfQueryEveryWay) {
  for (const std::string flags : {"--mix knn --via blocking", "--mix radius --via pipeline",
                                  "--mix count --metric cosine", "--mix mean --metric canberra",
                                  "--mix sum:2,knn --via pipeline", "--mix sum --metric dot"}) {
    const bench::Report report =
        Bench("--points 300 --dimension 4 --batch 3 --concurrency 2 --duration 0.2 " + flags);
    ASSERT_EQ(report.results_size(), 1);
    EXPECT_GT(report.results(0).checked(), 0) << flags;
    EXPECT_TRUE(report.results(0).steps(0).errors().empty()) << flags;
  }
}

TEST_P(BenchCommandTest, NeverWritesToAGivenSet) {
  const std::string before =
      Out("seq 0.5 99.5 >line; vernier load s line; vernier list; vernier describe s");
  const bench::Step step =
      Bench("--set s --queries line --rate 200 --duration 0.2").results(0).steps(0);
  EXPECT_EQ(step.offered(), 200);
  EXPECT_TRUE(step.has_batches());
  EXPECT_EQ(Out("vernier list; vernier describe s"), before);
}

TEST_P(BenchCommandTest, RunsEveryScenario) {
  const bench::Report report =
      Bench("--scenario 'rpc/.*|stress/stalled' --shrink 2000 --duration 0.05 --check 2");
  EXPECT_EQ(report.results_size(), 18);
  for (const bench::Result& result : report.results()) EXPECT_NE(result.unit(), "") << result.id();
  EXPECT_EQ(Bench("--scenario stress/overload --shrink 2000 --duration 1 --check 1")
                .results(0)
                .steps_size(),
            11);
  EXPECT_EQ(Out("vernier list"), kNoSets);
}

TEST_P(BenchCommandTest, AnInterruptLeavesNoSet) {
  EXPECT_EQ(Out("set -m; vernier bench --points 100 --duration 500 --json r.json & "
                "until vernier list | grep -q ,100,; do kill -0 $! || exit; done; "
                "kill -INT $!; wait $!; ls; vernier list"),
            kNoSets);
}

TEST_P(BenchCommandTest, RefusesWhatItCannotRun) {
  EXPECT_THAT(Err("vernier bench --scenario rpc"), HasSubstr("rpc/rate/pipeline/d768"));
  EXPECT_THAT(Err("vernier bench --scenario '['"), HasSubstr("regular expression"));
  EXPECT_THAT(Err("vernier bench --scenario 'rpc/.*' --set s", 2), HasSubstr("excludes"));
  EXPECT_THAT(Err("vernier bench --set absent"), HasSubstr("absent"));
  EXPECT_THAT(Err("vernier bench --mix knn:0"), HasSubstr("--mix"));
  EXPECT_THAT(Err("vernier bench --rate nan", 2), HasSubstr("--rate"));
  EXPECT_THAT(Err("vernier bench --via blocking --sweep"), HasSubstr("rate"));
  EXPECT_THAT(Err("vernier bench --points 10 -k 0"), HasSubstr("k "));
  EXPECT_EQ(Out("vernier list"), kNoSets);
}

}  // namespace
}  // namespace vernier::test
