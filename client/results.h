// The pieces that answers arrive in. The spans of each are valid while it, or a copy, lives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace vernier {

// Takes the outcome of an asynchronous call.
template <typename Answer>
using Callback = std::function<void(absl::StatusOr<Answer>)>;

// What a piece was computed from. A side that was sent with the request has the version 0.
struct ReplyInfo {
  int64_t data_version = 0;
  int64_t queries_version = 0;
  int64_t data_count = 0;
  int64_t query_count = 0;  // Of the whole call.
  uint64_t data_uid = 0;    // As in SetInfo.
  uint64_t queries_uid = 0;
};

// Everywhere below, `query` is a position among the call's queries, and `query_id` is that point's
// id: the same as its position unless the queries are resident and have int64 ids. A side with
// string ids fills the members that are named for them, which are otherwise empty.

// One query's neighbours, ordered by distance and then by id; or, of a long list, the next part.
struct NeighborList {
  size_t size() const { return ids.size() + string_ids.size(); }

  int64_t query = 0;
  int64_t query_id = 0;
  std::span<const int64_t> ids;
  std::span<const double> distances;  // Empty if they were not asked for.
  std::optional<int64_t> total;       // With a limit: how many are within the radius.
  bool continues = false;             // Whether the next batch has more of this list.
  std::string_view query_string_id;
  std::span<const std::string> string_ids;
};

struct Neighbor {
  int64_t query = 0;
  int64_t id = 0;
  double distance = 0;         // NaN if distances were not asked for.
  std::string_view string_id;  // Instead of `id`. It views its batch.

  friend bool operator==(const Neighbor&, const Neighbor&) = default;
};

// The lists of consecutive queries, empty ones included. Iterating gives all their neighbours.
struct NeighborBatch {
  class Iterator;
  Iterator begin() const;
  Iterator end() const;

  ReplyInfo info;
  std::vector<NeighborList> lists;
  std::shared_ptr<const void> storage;
};

class NeighborBatch::Iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = Neighbor;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = Neighbor;

  Iterator() = default;
  explicit Iterator(std::span<const NeighborList> lists) : lists_(lists) { SkipFinishedLists(); }

  Neighbor operator*() const {
    const NeighborList& list = lists_.front();
    constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
    const double distance = list.distances.empty() ? kUnknown : list.distances[rank_];
    if (list.ids.empty()) return {list.query, 0, distance, list.string_ids[rank_]};
    return {list.query, list.ids[rank_], distance};
  }
  Iterator& operator++() {
    ++rank_;
    SkipFinishedLists();
    return *this;
  }
  Iterator operator++(int) {
    const Iterator before = *this;
    ++*this;
    return before;
  }
  bool operator==(const Iterator& other) const {
    return lists_.size() == other.lists_.size() && rank_ == other.rank_;
  }

 private:
  void SkipFinishedLists() {
    for (; !lists_.empty() && rank_ == lists_.front().size(); rank_ = 0) {
      lists_ = lists_.subspan(1);
    }
  }

  std::span<const NeighborList> lists_;  // The current one and those after it.
  size_t rank_ = 0;
};

inline NeighborBatch::Iterator NeighborBatch::begin() const { return Iterator(lists); }
// NOLINTNEXTLINE(readability-convert-member-functions-to-static): as any range's.
inline NeighborBatch::Iterator NeighborBatch::end() const { return {}; }

struct NeighborCount {
  int64_t query = 0;
  int64_t query_id = 0;
  int64_t count = 0;

  friend bool operator==(const NeighborCount&, const NeighborCount&) = default;
};

// The counts of consecutive queries.
struct CountBatch {
  auto begin() const { return counts.begin(); }
  auto end() const { return counts.end(); }

  ReplyInfo info;
  std::vector<NeighborCount> counts;
  std::vector<std::string> query_string_ids;  // One for each count.
};

// The next entries of a matrix of info.query_count rows by `columns`, row after row.
// A row may span blocks, and a block may have no entries.
struct MatrixBlock {
  ReplyInfo info;
  int64_t columns = 0;  // info.data_count, or 1 if the matrix is paired.
  int64_t first_row = 0;
  int64_t first_column = 0;
  std::variant<std::span<const float>, std::span<const double>> entries;
  // The next ids of a resident side. Each comes no later than its first entry.
  std::span<const int64_t> row_ids;
  std::span<const int64_t> column_ids;  // If the matrix is paired, of each row's point.
  std::vector<std::string> row_string_ids;
  std::vector<std::string> column_string_ids;
  std::shared_ptr<const void> storage;
};

// The caller's memory for a whole matrix, row after row.
using MatrixEntries = std::variant<std::span<float>, std::span<double>>;

// What the rows and columns of a whole matrix stand for. A side that was sent has no ids,
// unless it is the data and has a filter.
struct MatrixLabels {
  ReplyInfo info;
  std::vector<int64_t> row_ids;
  std::vector<int64_t> column_ids;  // If the matrix is paired, of each row's point.
  std::vector<std::string> row_string_ids;
  std::vector<std::string> column_string_ids;
};

}  // namespace vernier
