#include "server/catalog/tags.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "server/status_macros.h"

namespace vernier::server {
namespace {

using Column = const Strings* Tags::Run::*;

// Calls visit(row, text) for the rows of `runs`, end to end, that have a text in `column`.
template <typename Visit>
void ForEachText(std::span<const Tags::Run> runs, Column column, const Visit& visit) {
  int64_t start = 0;
  for (const Tags::Run& run : runs) {
    const Strings& texts = *(run.*column);
    for (int64_t i = 0; i < std::min(run.count, texts.size() - run.first); ++i) {
      if (const std::string_view text = texts[run.first + i]; !text.empty()) visit(start + i, text);
    }
    start += run.count;
  }
}

// The size of a column of `runs`, once it is joined.
struct Extent {
  int64_t bytes() const { return text_bytes + rows * int64_t{sizeof(size_t)}; }

  int64_t rows = 0;
  int64_t text_bytes = 0;
};

Extent Measure(std::span<const Tags::Run> runs, Column column) {
  Extent extent;
  ForEachText(runs, column, [&](int64_t row, std::string_view text) {
    extent = {row + 1, extent.text_bytes + std::ssize(text)};
  });
  return extent;
}

Strings Copy(std::span<const Tags::Run> runs, Column column, Extent extent) {
  Strings joined;
  joined.Reserve(extent.rows, extent.text_bytes);
  ForEachText(runs, column, [&](int64_t row, std::string_view text) { joined.Set(row, text); });
  return joined;
}

// What `table` takes after reserve(entries): a power of two of slots, at most 7/8 of them full,
// with a control byte each.
template <typename Table>
int64_t TableBytes(const Table& /*table*/, size_t entries) {
  if (entries == 0) return 0;
  const size_t slots = std::bit_ceil(entries + (entries - 1) / 7 + 1);
  return static_cast<int64_t>(slots * (sizeof(typename Table::value_type) + 1));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Tags>> Tags::Join(std::span<const Run> runs, Budget& host) {
  auto tags = std::make_shared<Tags>();
  const Extent ids = Measure(runs, &Run::string_ids);
  const Extent labels = Measure(runs, &Run::labels);
  const int64_t bytes = ids.bytes() + TableBytes(tags->rows_, ids.rows) + labels.bytes();
  if (bytes == 0) return tags;
  VERNIER_ASSIGN_OR_RETURN(tags->columns_lease_, host.Reserve(bytes));

  tags->labels_ = Copy(runs, &Run::labels, labels);
  int64_t rows = 0;
  for (const Run& run : runs) rows += run.count;
  VERNIER_RETURN_IF_ERROR(tags->CountHolders(host));
  VERNIER_RETURN_IF_ERROR(tags->ListHolders(host, rows));

  tags->string_ids_ = Copy(runs, &Run::string_ids, ids);
  tags->rows_.reserve(ids.rows);
  for (int32_t row = 0; row < ids.rows; ++row) tags->rows_.emplace(tags->string_ids_[row], row);
  return tags;
}

std::optional<int64_t> Tags::RowOf(std::string_view string_id) const {
  const auto found = rows_.find(string_id);
  return found == rows_.end() ? std::nullopt : std::optional<int64_t>(found->second);
}

void Tags::Mark(std::string_view label, kernels::RowMask& mask) const {
  const auto found = holders_.find(label);
  if (found == holders_.end()) return;
  const Holders& holders = found->second;
  if (holders.mask) mask |= *holders.mask;
  for (const int32_t row : std::span(lists_).subspan(holders.first, holders.count)) mask.Set(row);
}

// Only this tells how many of the labels differ, so the table is reserved each time that it
// doubles.
absl::Status Tags::CountHolders(Budget& host) {
  size_t room = 0;
  absl::Status status;
  const auto grow = [&]() -> absl::Status {
    room = std::max<size_t>(2 * room, 14);  // Which fills 16 slots.
    VERNIER_ASSIGN_OR_RETURN(Budget::Lease lease, host.Reserve(TableBytes(holders_, room)));
    holders_.reserve(room);
    holders_lease_ = std::move(lease);
    return absl::OkStatus();
  };
  for (int64_t row = 0; row < labels_.size() && status.ok(); ++row) {
    ForEachLabel(labels_[row], [&](std::string_view label) {
      if (status.ok() && holders_.size() == room && !holders_.contains(label)) status = grow();
      if (status.ok()) ++holders_[label].count;
    });
  }
  return status;
}

absl::Status Tags::ListHolders(Budget& host, int64_t rows) {
  constexpr int64_t kMaskOverhead = 24;  // In words: the object, and two allocations.
  const int64_t mask_words = rows / 32 + kMaskOverhead;
  int64_t words = 0;
  for (const auto& [label, holders] : holders_) words += std::min(holders.count, mask_words);
  VERNIER_ASSIGN_OR_RETURN(lists_lease_, host.Reserve(words * sizeof(int32_t)));

  int64_t listed = 0;
  for (auto& [label, holders] : holders_) {
    const int64_t count = std::exchange(holders.count, 0);
    if (count >= mask_words) {
      holders.mask = std::make_unique<kernels::RowMask>(rows, false);
    } else {
      holders.first = std::exchange(listed, listed + count);
    }
  }
  lists_.resize(listed);
  for (int32_t row = 0; row < labels_.size(); ++row) {
    ForEachLabel(labels_[row], [&](std::string_view label) {
      Holders& holders = holders_.at(label);
      if (holders.mask) {
        holders.mask->Set(row);
      } else {
        lists_[holders.first + holders.count++] = row;
      }
    });
  }
  return absl::OkStatus();
}

}  // namespace vernier::server
