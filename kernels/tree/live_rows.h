// What a tree does about dead rows, when passing over them one by one would be slow. Each function
// here reads the whole bitmap.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/team.h"
#include "kernels/tree/layout.h"

namespace vernier::kernels {

// A tree walks past rows / live points for each that it finds. Under a narrow filter, a large batch
// does better to build a tree of the live rows alone.
inline bool RepaysOwnTree(const Target& target, const Batch& batch) {
  constexpr int64_t kLeastThinning = 8;
  constexpr double kBuildVisits = 1 << 20;  // What a build costs, in points walked past,
  constexpr double kVisitsPerRow = 16;      // and what each of its rows adds.
  const int64_t live = std::max<int64_t>(target.most_live, 1);
  const int64_t thinning = target.points.rows / live;
  if (target.live == nullptr || thinning < kLeastThinning) return false;
  // Nothing tells how many points a radius holds.
  const int64_t found = batch.reaches.mean_limit < live ? batch.reaches.mean_limit : kLanes;
  return batch.size * static_cast<double>(found * thinning) >
         kBuildVisits + kVisitsPerRow * static_cast<double>(live);
}

// In order. Waits for the device.
template <typename Backend>
Array<int64_t> ListLiveRows(Backend& device, Target target) {
  const int64_t words = CeilDiv(target.points.rows, 32);
  const Array<int64_t> word_counts(device, words + 1);
  int64_t* counts = word_counts.data();
  ForEach(device, words + 1, [=] VERNIER_KERNEL(int64_t word) {
    counts[word] = word < words ? CountBits(target.live[word]) : 0;
  });
  const Array<int64_t> word_starts = device.ExclusiveSum(word_counts);
  Array<int64_t> rows(device, word_starts.Read(words));
  const int64_t* starts = word_starts.data();
  int64_t* out = rows.data();
  ForEach(device, words, [=] VERNIER_KERNEL(int64_t word) {
    int64_t* next = out + starts[word];
    for (uint32_t bits = target.live[word]; bits != 0; bits &= bits - 1) {
      *next++ = 32 * word + LowestBit(bits);
    }
  });
  return rows;
}

// Makes a tree that was built on just these `rows` of a segment name them as the segment does.
template <typename Backend>
void RenameRows(Backend& device, TreeView tree, const int64_t* rows) {
  ForEach(device, int64_t{tree.size} + tree.boxes, [=] VERNIER_KERNEL(int64_t i) {
    int32_t& row = i < tree.size ? tree.rows[i] : tree.least_rows[i - tree.size];
    row = static_cast<int32_t>(rows[row]);
  });
}

// How many each box holds.
template <typename Backend>
Array<int32_t> CountLiveRows(Backend& device, TreeView tree, Target target) {
  Array<int32_t> populations(device, tree.boxes);
  int32_t* out = populations.data();
  for (int level = 0; level < tree.height; ++level) {
    const Stretch boxes = tree.levels[level];
    ForEachTeam(device, boxes.count, [=] VERNIER_KERNEL(auto team, int64_t i) {
      const Stretch items = tree.contents[boxes.first + i];
      const auto held = [&](int lane) {
        if (lane >= items.count) return 0;
        if (level > 0) return out[items.first + lane];
        return target.IsLive(tree.rows[items.first + lane]) ? 1 : 0;
      };
      const int32_t population = team.Reduce(held, Add{});
      team.Once([&] { out[boxes.first + i] = population; });
    });
  }
  return populations;
}

}  // namespace vernier::kernels
