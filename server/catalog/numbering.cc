#include "server/catalog/numbering.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "kernels/set.h"
#include "server/errors.h"
#include "server/quote.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

constexpr int64_t kMaxId = std::numeric_limits<int64_t>::max();

absl::Status Duplicate(const std::string& id, int64_t row, int64_t other_row) {
  return Error(v1::ERROR_REASON_DUPLICATE_ID, "The id ", id, " is in both row ", row, " and row ",
               other_row, "; a write may hold an id once. Nothing was written.");
}

}  // namespace

absl::StatusOr<int64_t> Numbering::Add(Write& write) {
  Remember();
  int64_t result = 0;
  if (write.kind == Write::Kind::kDelete) {
    result = Delete(write);
  } else if (write.numbered) {
    VERNIER_ASSIGN_OR_RETURN(result, Count(write));
  } else {
    VERNIER_RETURN_IF_ERROR(set_.schema->string_ids ? TakeStringIds(write) : TakeIds(write));
  }
  last_ = &write;
  return result;
}

absl::StatusOr<int64_t> Numbering::Count(Write& write) {
  if (write.rows() > kMaxId - next_id_) {
    return Error(v1::ERROR_REASON_IDS_EXHAUSTED, "The set's id counter is at ", next_id_,
                 ", and cannot number ", write.rows(), " more rows; give them ids.");
  }
  const int64_t first = next_id_;
  for (Block& block : write.blocks)
    block.first_id = std::exchange(next_id_, next_id_ + block.rows());
  return first;
}

absl::Status Numbering::TakeIds(const Write& write) {
  std::vector<std::pair<int64_t, int64_t>> rows;  // Each id, and its row.
  VERNIER_ASSIGN_OR_RETURN(const Budget::Lease lease,
                           host_.Reserve(write.rows() * sizeof(rows[0])));
  rows.reserve(write.rows());
  for (const Block& block : write.blocks) {
    for (const int64_t id : block.ids) rows.emplace_back(id, rows.size());
  }
  if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  const auto twice = std::ranges::adjacent_find(rows, {}, &std::pair<int64_t, int64_t>::first);
  if (twice != rows.end()) {
    return Duplicate(std::to_string(twice->first), twice->second, twice[1].second);
  }
  if (!rows.empty()) next_id_ = std::max(next_id_, std::min(rows.back().first, kMaxId - 1) + 1);
  return absl::OkStatus();
}

absl::Status Numbering::TakeStringIds(Write& write) {
  constexpr int64_t kRowBytes = 64;
  VERNIER_ASSIGN_OR_RETURN(const Budget::Lease lease, host_.Reserve(write.rows() * kRowBytes));
  absl::flat_hash_map<std::string_view, int64_t> rows;
  rows.reserve(write.rows());
  int64_t next_id = next_id_;
  for (Block& block : write.blocks) {
    block.ids.resize(block.rows());
    for (int64_t i = 0; i < block.rows(); ++i) {
      const std::string_view string_id = block.string_ids[i];
      const auto [first, added] = rows.emplace(string_id, rows.size());
      if (!added) return Duplicate(Quote(std::string(string_id)), first->second, std::ssize(rows));
      const std::optional<int64_t> known = IdOf(string_id);
      block.ids[i] = known ? *known : next_id++;
    }
  }
  next_id_ = next_id;
  return absl::OkStatus();
}

// Leaves the write with only the ids that are live, once each.
int64_t Numbering::Delete(Write& write) {
  Block& block = write.blocks.front();
  for (int64_t i = 0; i < block.string_ids.size(); ++i) {
    if (const std::optional<int64_t> id = IdOf(block.string_ids[i])) block.ids.push_back(*id);
  }
  std::erase_if(block.ids, [&](int64_t id) { return !IsLive(id); });
  std::ranges::sort(block.ids);
  block.ids.erase(std::ranges::unique(block.ids).begin(), block.ids.end());
  return block.values.rows = std::ssize(block.ids);
}

void Numbering::Remember() {
  if (last_ == nullptr) return;
  for (const Block& block : std::exchange(last_, nullptr)->blocks) {
    for (int64_t row = 0; row < block.rows(); ++row) {
      live_[block.IdOf(row)] = !block.deletes;
      if (set_.schema->string_ids && !block.deletes) ids_[block.string_ids[row]] = block.IdOf(row);
    }
  }
}

std::optional<int64_t> Numbering::IdOf(std::string_view string_id) const {
  const auto changed = ids_.find(string_id);
  const std::optional<int64_t> id = changed != ids_.end() ? changed->second : set_.IdOf(string_id);
  const auto live = id ? live_.find(*id) : live_.end();
  return live == live_.end() || live->second ? id : std::nullopt;
}

bool Numbering::IsLive(int64_t id) const {
  const auto changed = live_.find(id);
  return changed != live_.end() ? changed->second : kernels::Locate(set_.segments, id).has_value();
}

}  // namespace vernier::server
