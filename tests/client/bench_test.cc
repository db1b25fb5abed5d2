// The load tester's arithmetic, on a clock that moves only when it is told to.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/bench/generate.h"
#include "client/bench/loop.h"
#include "client/bench/rate_search.h"
#include "client/bench/truth.h"
#include "client/mock_connection.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace vernier::bench {
namespace {

using std::chrono::milliseconds;
using ::testing::HasSubstr;

struct FakeClock final : Clock {
  Nanos Now() const override { return now; }
  void SleepUntil(Nanos time) const override { now = std::max(now, time); }

  mutable Nanos now{};
};

struct FakeTarget final : Target {
  explicit FakeTarget(std::function<void(Loop&, Nanos)> body) : send(std::move(body)) {}

  bool blocks() const override { return false; }
  void Send(Loop& loop, Nanos due) override { send(loop, due); }

  std::function<void(Loop&, Nanos)> send;
};

TEST(HistogramTest, QuantilesAreRoundedUpByLessThanOnePercent) {
  const auto times = std::make_unique<Histogram>();
  for (int64_t i = 1; i <= 1000; ++i) times->Add(Nanos(i * i * i));
  for (const auto& [share, rank] : {std::pair{0.001, 1.0}, {0.5, 500}, {0.999, 999}, {1, 1000}}) {
    EXPECT_GE(times->Quantile(share).count(), std::pow(rank, 3));
    EXPECT_LT(times->Quantile(share).count(), 1.01 * std::pow(rank, 3));
  }
  times->Add(Nanos::max());
  EXPECT_GT(times->Quantile(1), std::chrono::hours(19));
}

TEST(LoopTest, ArrivalsArePoissonAtEachPhasesRate) {
  const FakeClock clock;
  std::vector<Nanos> times;
  FakeTarget target([&](Loop& loop, Nanos due) {
    EXPECT_EQ(clock.now, due);
    times.push_back(due);
    loop.Finish(due, absl::StatusCode::kOk);
  });
  Loop loop({.phases = {{10, 4000}, {10, 400}}, .senders = 4, .seed = 1}, target, clock);
  loop.SendOnSchedule(0);
  const double count = loop.StepOf(0).answered();
  EXPECT_NEAR(count, 10'000, 400);
  EXPECT_NEAR(loop.StepOf(1).answered(), 1000, 130);

  double long_gaps = 0;
  for (int i = 1; i < count; ++i) long_gaps += times[i] - times[i - 1] > milliseconds(1) ? 1 : 0;
  EXPECT_NEAR(long_gaps / count, std::exp(-1), 0.02);
}

// A second's stall in ten holds back a tenth of the calls, for anything up to that second.
TEST(LoopTest, AStallIsChargedToEveryCallThatItDelays) {
  const FakeClock clock;
  bool stalled = false;
  FakeTarget target([&](Loop& loop, Nanos due) {
    if (due > milliseconds(5000) && !std::exchange(stalled, true)) clock.now += milliseconds(1000);
    loop.Finish(due, absl::StatusCode::kOk);
  });
  Loop loop({.phases = {{10, 2000}}, .seed = 2}, target, clock);
  loop.SendOnSchedule(0);
  const Latency latency = loop.StepOf(0).latency_ms();
  EXPECT_EQ(latency.p50(), 0);
  EXPECT_NEAR(latency.p99(), 900, 30);
  EXPECT_NEAR(latency.max(), 1000, 10);
}

TEST(LoopTest, WhatCannotBeSentIsCounted) {
  const FakeClock clock;
  int sent = 0;
  FakeTarget silent([&](Loop& /*loop*/, Nanos /*due*/) { ++sent; });
  Loop loop({.phases = {{1, 1000}}, .max_open = 50, .seed = 3}, silent, clock);
  loop.SendOnSchedule(0);
  EXPECT_EQ(sent, 50);
  EXPECT_NEAR(loop.StepOf(0).errors().at("UNSENT"), 950, 130);
}

TEST(LoopTest, AClosedLoopCountsGoodputOnArrivalAndErrorsByCode) {
  const FakeClock clock;
  int sent = 0;
  FakeTarget target([&](Loop& loop, Nanos due) {
    clock.now += milliseconds(300);
    loop.Finish(due, ++sent == 5 ? absl::StatusCode::kUnavailable : absl::StatusCode::kOk);
  });
  Loop loop({.phases = {{1}, {1}}, .concurrency = 1}, target, clock);
  loop.Run({[] {}, [](const Step& /*step*/) {}});
  EXPECT_EQ(sent, 7);
  EXPECT_EQ(loop.StepOf(0).answered(), 4);
  EXPECT_EQ(loop.StepOf(0).goodput(), 3);
  EXPECT_EQ(loop.StepOf(1).answered(), 2);
  EXPECT_EQ(loop.StepOf(1).errors().at("UNAVAILABLE"), 1);
}

TEST(RateSearchTest, FindsTheLimitFromEitherSide) {
  for (const double guess : {10.0, 900.0, 1e5}) {
    double best = 0;
    int trials = 0;
    for (RateSearch search(guess); search.next(); ++trials) {
      const double rate = *search.next();
      if (rate <= 1000) best = std::max(best, rate);
      search.Record(rate <= 1000);
    }
    EXPECT_GT(best, 970);
    EXPECT_LE(trials, 16);
  }
}

TEST(GenerateTest, TheSeedFixesTheValues) {
  const Shape shape = {Distribution::kNormal, 100, 7};
  EXPECT_EQ(ToFloat64(Generate(shape, 1)), ToFloat64(Generate(shape, 1)));
  EXPECT_NE(ToFloat64(Generate(shape, 1)), ToFloat64(Generate(shape, 2)));
}

TEST(TruthTest, EveryKindOfWrongAnswerIsCaught) {
  const Client unused(std::make_shared<::testing::StrictMock<MockConnection>>());
  const Subject set = {.points = Points(std::vector<double>{5, 1, -1, 3}, 1)};
  const Truth truth = Truth::Find(unused, set, Points(std::vector{0.0}, 1), {}).value();
  const auto fault = [&](std::vector<int64_t> ids, std::vector<double> distances, int64_t k,
                         double radius = INFINITY) {
    return std::string(truth.CheckList({.ids = ids, .distances = distances}, k, radius).message());
  };
  EXPECT_EQ(fault({1, 2, 3}, {1, 1, 3}, 3), "");
  EXPECT_EQ(fault({1, 2}, {1, 1}, 9, 2), "");
  EXPECT_THAT(fault({1, 2, 0}, {1, 1, 5}, 3), HasSubstr("missing"));
  EXPECT_THAT(fault({1, 2}, {1, 1}, 3), HasSubstr("missing"));
  EXPECT_THAT(fault({1}, {1}, 9, 2), HasSubstr("missing"));
  EXPECT_THAT(fault({2, 1}, {1, 1}, 2), HasSubstr("order"));
  EXPECT_THAT(fault({1, 1}, {1, 1}, 2), HasSubstr("order"));
  EXPECT_THAT(fault({1}, {1.0000001}, 1), HasSubstr("a distance"));
  EXPECT_THAT(fault({4}, {1}, 1), HasSubstr("no id 4"));
  EXPECT_THAT(fault({1, 2, 3}, {1, 1, 3}, 9, 2), HasSubstr("outside"));
  EXPECT_TRUE(truth.CheckCount(3, 4).ok());
  EXPECT_FALSE(truth.CheckCount(2, 4).ok());
  EXPECT_EQ(truth.SumOfNearest(3), 5);
}

}  // namespace
}  // namespace vernier::bench
