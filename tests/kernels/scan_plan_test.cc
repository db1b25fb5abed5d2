// The scan's cost model, which needs no device.

#include <cstdint>

#include "gtest/gtest.h"
#include "kernels/scan/plan.h"
#include "kernels/scan/shape.h"

namespace vernier::kernels {
namespace {

constexpr int kMultiprocessors = 132;
constexpr int64_t kRows = 1'000'000;
constexpr auto kTiles = static_cast<int32_t>(CeilDiv(kRows, kTileRows));

PointsView Rows(int dim, int64_t rows = kRows) { return {.rows = rows, .dim = dim}; }

FilterPlan Plan(Code code, double surplus, int dim, int64_t queries, const Reach& reach,
                int64_t rows = kRows) {
  const int64_t limit = Min(reach.limit, rows);
  const Batch batch{.reaches = {.common = reach,
                                .max_limit = limit,
                                .mean_limit = limit,
                                .any_resumes = reach.resumes()}};
  return PlanScan(kHopperSpeeds, {code, dim * SizeOf(code), CeilDiv(rows, kTileRows), 1, surplus},
                  Rows(dim, rows), batch, queries);
}

bool TakesBytes(double surplus, int dim, int64_t queries, int64_t k) {
  return Plan(Code::kByte, surplus, dim, queries, {.limit = k}).nanoseconds <
         Plan(Code::kHalf, 1, dim, queries, {.limit = k}).nanoseconds;
}

TEST(ScanPlanTest, TakesBytesUnlessTheyLeaveTooMuchToScore) {
  EXPECT_TRUE(TakesBytes(400, 768, 1, 10));
  EXPECT_TRUE(TakesBytes(30, 128, 10'000, 10));
  EXPECT_FALSE(TakesBytes(400, 768, 10'000, 10'000));
  EXPECT_FALSE(TakesBytes(900'000, 768, 1, 10));
}

TEST(ScanPlanTest, TightensMoreOftenForALargerBatch) {
  EXPECT_EQ(Plan(Code::kByte, 30, 128, 1, {.limit = 10}).rounds, 1);
  EXPECT_GT(Plan(Code::kByte, 30, 128, 10'000, {.limit = 100}).rounds, 1);
}

TEST(ScanPlanTest, DoesNotBoundALaterPageByASample) {
  const FilterPlan plan = Plan(Code::kHalf, 1, 128, 100, {.limit = 10, .after = {1, 5}});
  EXPECT_EQ(plan.groups, 0);
  EXPECT_LT(plan.capacity, kRows / 10);
}

TEST(ScanPlanTest, ScoresEveryRowOnlyForListsThatTakeMuchOfASmallSet) {
  EXPECT_TRUE(Plan(Code::kByte, 30, 128, 100, {.limit = 5000}, 10'000).unfiltered);
  EXPECT_TRUE(Plan(Code::kByte, 30, 128, 1, {.limit = 10'000}, 100'000).unfiltered);
  EXPECT_FALSE(Plan(Code::kByte, 30, 128, 100, {.limit = 10'000}, 100'000).unfiltered);
  EXPECT_FALSE(Plan(Code::kByte, 30, 128, 100, {.limit = 100}, 200).unfiltered);
  EXPECT_FALSE(Plan(Code::kByte, 30, 128, 100, {.max_distance = 1}, 10'000).unfiltered);
}

TEST(ScanPlanTest, RoundsCoverEveryTileOnce) {
  for (const int64_t rows : {1, 129, 10'000, 1'000'000, 2'000'000'000}) {
    for (const int64_t queries : {1, 100, 10'000}) {
      for (const int64_t k : {int64_t{1}, int64_t{100}, int64_t{10'000}, kNoLimit}) {
        const FilterPlan plan = Plan(Code::kByte, 30, 128, queries, {.limit = k}, rows);
        const auto tiles = static_cast<int32_t>(CeilDiv(rows, kTileRows));
        EXPECT_EQ(plan.TilesBefore(0, tiles), 0);
        for (int round = 0; round < plan.rounds; ++round) {
          EXPECT_LE(plan.TilesBefore(round, tiles), plan.TilesBefore(round + 1, tiles));
        }
        EXPECT_EQ(plan.TilesBefore(plan.rounds, tiles), tiles);
        EXPECT_LE(plan.groups, tiles * kGroupsPerTile);
        EXPECT_GE(plan.capacity, Min(k, rows));
        EXPECT_LE(plan.capacity, rows);
      }
    }
  }
}

TEST(ScanPlanTest, KeepsTheCopiesThatFitInFourFifthsOfTheRows) {
  EXPECT_EQ(ChooseCodes(Rows(768), {.pitch = 768, .surplus = 400}, 1536), CodeChoice::kBoth);
  EXPECT_EQ(ChooseCodes(Rows(100), {.pitch = 128, .surplus = 30}, 224), CodeChoice::kBytes);
  EXPECT_EQ(ChooseCodes(Rows(100), {.pitch = 128, .surplus = 500}, 224), CodeChoice::kHalves);
  EXPECT_EQ(ChooseCodes(Rows(17), {.pitch = 32, .surplus = 500}, 64), CodeChoice::kBytes);
}

TEST(ScanPlanTest, GivesCentresToLargeClustersAndNotToChanceOnes) {
  EXPECT_TRUE(RepaysParts(kRows, 1000, 100 * 10 * 9, 100));
  EXPECT_FALSE(RepaysParts(kRows, 1000, 80 * 3 * 2, 80));
}

HopperShape ShapeOf(int pitch, int32_t members, int32_t parts = 1, int32_t tiles = kTiles) {
  return HopperShape::For({.pitch = pitch, .parts = parts, .end_tile = tiles, .members = members},
                          kMultiprocessors);
}

TEST(HopperShapeTest, FitsEverySweepInSharedMemory) {
  for (int pitch = 32; pitch <= 2 * kMaxScanWidth; pitch += pitch < 4096 ? 32 : 4096) {
    for (const int32_t members : {1, 65, 129, 256, 257, 10'000}) {
      for (const int32_t parts : {1, 2}) {
        for (const int32_t tiles : {1, 79, kTiles}) {
          const HopperShape shape = ShapeOf(pitch, members, parts, tiles);
          ASSERT_GE(shape.stages, 3);
          ASSERT_LE(shape.bytes(), shape.blocks > kMultiprocessors ? HopperShape::kHalfBytes
                                                                   : HopperShape::kBlockBytes);
          ASSERT_GE(shape.grid.across * shape.groups * kTileQueries, members);
          ASSERT_LE(shape.grid.down, tiles);
          ASSERT_FALSE(shape.resident && parts > 1);
        }
      }
    }
  }
}

TEST(HopperShapeTest, KeepsAsManyQueriesResidentAsFit) {
  EXPECT_EQ(ShapeOf(128, 10'000).groups, 4);
  EXPECT_EQ(ShapeOf(768, 10'000).groups, 3);
  EXPECT_TRUE(ShapeOf(768, 10'000).resident);
  EXPECT_FALSE(ShapeOf(4096, 10'000).resident);
}

TEST(HopperShapeTest, GivesEveryBlockTheSameNumberOfPieces) {
  for (const int32_t members : {1, 1024, 10'000}) {
    const HopperShape shape = ShapeOf(128, members);
    EXPECT_EQ(shape.blocks % kMultiprocessors, 0);
    EXPECT_EQ(shape.grid.pieces() % shape.blocks, 0);
  }
}

}  // namespace
}  // namespace vernier::kernels
