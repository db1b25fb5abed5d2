#include "kernels/scan/plan.h"

#include <algorithm>

namespace vernier::kernels {

CodeChoice ChooseCodes(PointsView points, const CopySummary& bytes, int half_pitch) {
  constexpr double kIndexShare = 0.8;
  constexpr double kBookkeeping = 13;  // A row's number, bias, copy count and share of headers.
  const double room = kIndexShare * points.dim * SizeOf(points.type) - kBookkeeping;
  if (bytes.pitch + half_pitch <= room) return CodeChoice::kBoth;
  const double bearable = (half_pitch <= room ? 8 : 64) * kProbeRank;
  return bytes.surplus <= bearable ? CodeChoice::kBytes : CodeChoice::kHalves;
}

bool RepaysParts(int64_t rows, int64_t sampled, int64_t pairs, int64_t parts) {
  // What a query pays, in scores: to be rounded for a part, and to travel with each row's tile.
  constexpr double kPerPart = 7;
  constexpr double kPerRow = 1e-3;
  const double spared = static_cast<double>(pairs) / static_cast<double>(sampled * sampled) * rows;
  return spared > kPerPart * parts + kPerRow * rows;
}

FilterPlan PlanScan(const ScanSpeeds& speeds, const CopySummary& copy, PointsView points,
                    const Batch& batch, int64_t queries) {
  const double products = copy.code == Code::kByte ? speeds.byte_products : speeds.half_products;
  const int values = copy.pitch / SizeOf(copy.code);
  const double pair = std::max(values / products, 1 / speeds.sifted_pairs);
  const double row =
      std::max(copy.pitch / speeds.memory_bytes, pair * RoundUp(queries, speeds.queries_at_once));
  FilterPlan plan = PlanFilter({.tiles = copy.tiles,
                                .row = row,
                                .surplus = copy.surplus,
                                .parts = copy.parts,
                                .in_rounds = true},
                               speeds.refine, points, batch, queries);
  plan.scratch += int64_t{copy.parts} * copy.pitch / sizeof(Candidate);
  return plan;
}

}  // namespace vernier::kernels
