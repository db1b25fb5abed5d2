#include "server/rpc/list_packer.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "server/rpc/errors.h"
#include "server/rpc/reply.h"

namespace vernier::server {

absl::Status ListPacker::CheckRange() const {
  for (int64_t list = 0; list < page_.count; ++list) {
    const std::span<const kernels::Neighbor> hits = result_.Of(list);
    if (hits.empty()) continue;
    for (const kernels::Neighbor& hit : {hits.front(), hits.back()}) {
      if (std::isfinite(hit.distance)) continue;
      return Error(v1::ERROR_REASON_DISTANCE_OVERFLOW, "The distance from query ",
                   page_.first + list, " to id ", query_.operands.data.Spell(hit.id),
                   " is too large for float64; scale the points down.");
    }
  }
  return absl::OkStatus();
}

bool ListPacker::Pack(v1::NeighborLists& lists) {
  int64_t list = list_;
  int64_t skip = packed_;
  lists.set_first_query(page_.first + list);
  lists.set_offset(skip + (list == 0 ? page_.offset : 0));
  const int64_t hits = Cut(lists);
  const bool more = list_ < page_.count;
  lists.set_continues(more ? packed_ > 0 : page_.continues);

  const Operands& operands = query_.operands;
  const bool numbers = !operands.data.has_string_ids();
  int64_t* ids = Extend(*lists.mutable_ids(), numbers ? hits : 0);
  double* distances = Extend(*lists.mutable_distances(), query_.with_distances ? hits : 0);
  for (const uint32_t size : lists.sizes()) {
    const std::span<const kernels::Neighbor> piece = result_.Of(list).subspan(skip, size);
    for (const kernels::Neighbor& hit : piece) {
      if (numbers) {
        *ids++ = hit.id;
      } else {
        *lists.add_string_ids() = operands.data.set()->StringIdOf(hit.id);
      }
    }
    if (query_.with_distances) {
      for (const kernels::Neighbor& hit : piece) *distances++ = hit.distance;
    }
    if (query_.with_totals) lists.add_totals(page_.totals[list]);
    ++list;
    skip = 0;
  }
  if (operands.queries.set()) {
    operands.queries.AppendIds(lists.first_query(), lists.sizes_size(), *lists.mutable_query_ids(),
                               *lists.mutable_query_string_ids());
  }
  return more;
}

// Sets the sizes of as many lists as fit, moves past them, and returns their sum.
int64_t ListPacker::Cut(v1::NeighborLists& lists) {
  // Size, total and id.
  const int64_t list_bytes =
      sizeof(uint32_t) + sizeof(int64_t) + query_.operands.queries.id_bytes();
  const int64_t hit_bytes =
      query_.operands.data.id_bytes() + (query_.with_distances ? sizeof(double) : 0);
  int64_t hits = 0;
  for (int64_t room = kMessagePayload; list_ < page_.count && room >= list_bytes + hit_bytes;) {
    const int64_t size = std::min(result_.counts[list_] - packed_, (room - list_bytes) / hit_bytes);
    lists.add_sizes(size);
    hits += size;
    room -= list_bytes + size * hit_bytes;
    packed_ += size;
    if (packed_ == result_.counts[list_]) {
      ++list_;
      packed_ = 0;
    }
  }
  return hits;
}

}  // namespace vernier::server
