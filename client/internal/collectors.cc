#include "client/internal/collectors.h"

#include <algorithm>
#include <span>
#include <string>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"

namespace vernier::internal {

void ListCollector::Reset(int shares) {
  table_.shares_.resize(shares);
  for (NeighborTable::Share& share : table_.shares_) {
    for (auto* column : {&share.ends, &share.ids, &share.totals, &share.query_ids}) column->clear();
    share.distances.clear();
    share.string_ids.clear();
    share.query_string_ids.clear();
  }
}

absl::Status ListCollector::Add(int share, const v1::TaggedAnswer& answer, const Place& place) {
  const v1::NeighborLists& lists = ListsOf(answer);
  VERNIER_RETURN_IF_ERROR(CheckLists(lists));
  if (share == 0) table_.info_ = place.info;
  NeighborTable::Share& into = table_.shares_[share];
  if (into.hits() == 0 && into.ends.empty()) into.first = place.first_query;

  auto end = static_cast<int64_t>(into.hits());
  Append(into.ids, lists.ids());
  Append(into.string_ids, lists.string_ids());
  Append(into.distances, lists.distances());
  // A list that goes on is entered with its last part.
  for (int i = 0; i < lists.sizes_size() - (lists.continues() ? 1 : 0); ++i) {
    into.ends.push_back(end += lists.sizes(i));
    if (!lists.totals().empty()) into.totals.push_back(lists.totals(i));
    if (!lists.query_ids().empty()) into.query_ids.push_back(lists.query_ids(i));
    if (!lists.query_string_ids().empty()) {
      into.query_string_ids.push_back(lists.query_string_ids(i));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<NeighborTable> ListCollector::Finish() {
  int64_t queries = 0;
  for (const NeighborTable::Share& share : table_.shares_) {
    if (share.first != queries || !Parallel(share.distances, share.hits()) ||
        !Parallel(share.ids, share.hits()) || !Parallel(share.totals, share.ends.size()) ||
        !Parallel(share.query_ids, share.ends.size()) ||
        !Parallel(share.query_string_ids, share.ends.size())) {
      return Malformed();
    }
    queries += std::ssize(share.ends);
  }
  if (queries != table_.info_.query_count) return Malformed();
  return std::move(table_);
}

absl::Status CountCollector::Add(int /*share*/, const v1::TaggedAnswer& answer,
                                 const Place& place) {
  VERNIER_ASSIGN_OR_RETURN(const CountBatch more, DecodeCounts(answer, place));
  all_.info = more.info;
  Append(all_.counts, more.counts);
  Append(all_.query_string_ids, more.query_string_ids);
  return absl::OkStatus();
}

absl::Status UnionCollector::Add(int /*share*/, const v1::TaggedAnswer& answer,
                                 const Place& /*place*/) {
  Append(all_.ids, answer.radius().reached().ids());
  Append(all_.string_ids, answer.radius().reached().string_ids());
  return absl::OkStatus();
}

absl::StatusOr<IdList> UnionCollector::Finish() {
  // Each request's ids are in order, but those of several overlap.
  std::vector<int64_t>& ids = all_.ids;
  if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  absl::flat_hash_set<std::string> seen;
  std::erase_if(all_.string_ids, [&](const std::string& id) { return !seen.insert(id).second; });
  return std::move(all_);
}

absl::Status MatrixCollector::Add(int share, const v1::TaggedAnswer& answer, const Place& place) {
  VERNIER_ASSIGN_OR_RETURN(const MatrixBlock block, DecodeMatrix(answer, place));
  Share& into = shares_[share];
  into.labels.info = block.info;
  Append(into.labels.row_ids, block.row_ids);
  Append(into.labels.column_ids, block.column_ids);
  Append(into.labels.row_string_ids, block.row_string_ids);
  Append(into.labels.column_string_ids, block.column_string_ids);

  const auto copy = [&]<typename T>(std::span<T> out) {
    if (std::ssize(out) != block.info.query_count * block.columns) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the matrix has %d by %d entries, but its memory holds %d",
                          block.info.query_count, block.columns, out.size()));
    }
    const auto* entries = std::get_if<std::span<const T>>(&block.entries);
    const int64_t first = block.first_row * block.columns + block.first_column;
    if (entries == nullptr || first < 0 || first + std::ssize(*entries) > std::ssize(out)) {
      return Malformed();
    }
    std::ranges::copy(*entries, out.begin() + first);
    into.entries += std::ssize(*entries);
    return absl::OkStatus();
  };
  return std::visit(copy, entries_);
}

absl::StatusOr<MatrixLabels> MatrixCollector::Finish() {
  Share& all = shares_.front();
  for (const Share& share : std::span(shares_).subspan(1)) {
    Append(all.labels.row_ids, share.labels.row_ids);
    Append(all.labels.row_string_ids, share.labels.row_string_ids);
    all.entries += share.entries;
  }
  if (all.entries != std::visit([](auto out) { return std::ssize(out); }, entries_)) {
    return Malformed();
  }
  return std::move(all.labels);
}

}  // namespace vernier::internal
