// Lays neighbour lists out in messages.
#pragma once

#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "kernels/engine.h"
#include "server/rpc/neighbor_query.h"
#include "server/scheduler/pager.h"
#include "vernier/v1/queries.pb.h"

namespace vernier::server {

// Turns one page of the answer to `query`, which it borrows, into messages.
class ListPacker {
 public:
  ListPacker(const NeighborQuery& query, Pager::Page page, kernels::SearchResult result)
      : query_(query), page_(std::move(page)), result_(std::move(result)) {}

  // OUT_OF_RANGE if the page has an infinite distance.
  absl::Status CheckRange() const;

  // Fills the next message, and says whether another follows.
  bool Pack(v1::NeighborLists& lists);

 private:
  int64_t Cut(v1::NeighborLists& lists);

  const NeighborQuery& query_;
  Pager::Page page_;
  kernels::SearchResult result_;
  int64_t list_ = 0;    // The first one that is not all packed.
  int64_t packed_ = 0;  // How much of it is.
};

}  // namespace vernier::server
