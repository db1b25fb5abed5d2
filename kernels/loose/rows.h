// Rows that come from anywhere in a set: their values, and their ids.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/team.h"

namespace vernier::kernels {

template <typename Backend>
void GatherLooseRows(Backend& device, const Array<const void*>& rows, int64_t row_bytes,
                     std::byte* out) {
  const auto words = static_cast<int>(row_bytes / 4);
  const void* const* from = rows.data();
  auto* to = reinterpret_cast<uint32_t*>(out);
  ForEachRow(device, rows.size(), words, [=] VERNIER_KERNEL(auto team, int64_t row) {
    const auto* source = static_cast<const uint32_t*>(from[row]);
    team.ForEach(words, [&](int64_t i) { to[row * words + i] = source[i]; });
  });
}

// List by list, since the gaps between them hold no row numbers.
template <typename Backend>
void NameListedRows(Backend& device, const int64_t* ids, Answers& answers) {
  const int64_t* starts = answers.starts.data();
  const int64_t* counts = answers.counts.data();
  Neighbor* neighbors = answers.neighbors.data();
  ForEachTeam(device, answers.counts.size(), [=] VERNIER_KERNEL(auto team, int64_t query) {
    team.ForEach(counts[query], [&](int64_t i) {
      int64_t& id = neighbors[starts[query] + i].id;
      id = ids[id];
    });
  });
}

}  // namespace vernier::kernels
