// Turns many queries of one point each into one query of many points, and its answer back.
//
// A bundle is checked, scheduled and searched once, so that each of its queries costs little more
// than its own parsing and encoding.
#pragma once

#include <cstdint>
#include <vector>

#include "vernier/v1/pipeline.pb.h"

namespace vernier::server {

using Queries = std::vector<v1::TaggedQuery*>;

// Groups `queries`, which are on an arena, in their order. A group of several is a bundle: its
// queries list the neighbours of one inline point in a set, and differ only in that point, their
// tags and their timeouts. It changes the queries only while it runs.
std::vector<Queries> Group(const Queries& queries);

// One query with the points of all of `bundle`, and the shortest of their timeouts. If it is valid,
// so is each of them.
void Merge(const Queries& bundle, v1::TaggedQuery& merged);

// Walks the lists in one message of the reply to a merged query.
class ListCutter {
 public:
  explicit ListCutter(const v1::NeighborLists& all) : all_(all) {}

  bool done() const { return list_ == all_.sizes_size(); }
  int64_t query() const { return all_.first_query() + list_; }  // Whose list is next.

  // Makes `own` what that query's own reply would have, and moves on.
  void Next(v1::NeighborLists& own);

 private:
  const v1::NeighborLists& all_;
  int list_ = 0;
  int hit_ = 0;
};

}  // namespace vernier::server
