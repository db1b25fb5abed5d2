#include "server/catalog/tags.h"

#include <algorithm>
#include <utility>

#include "server/status_macros.h"

namespace vernier::server {
namespace {

// The rows of `run` that may have a tag.
int64_t Tagged(const Tags::Run& run) {
  const int64_t end = std::max(run.string_ids->size(), run.labels->size());
  return std::clamp<int64_t>(end - run.first, 0, run.count);
}

// About what the tags will take. Only indexing tells how many of the labels differ.
int64_t Estimate(std::span<const Tags::Run> runs) {
  constexpr int64_t kRowBytes = 32;
  int64_t bytes = 0;
  for (const Tags::Run& run : runs) {
    for (int64_t row = run.first; row < run.first + Tagged(run); ++row) {
      bytes += kRowBytes + std::ssize((*run.string_ids)[row]) + std::ssize((*run.labels)[row]);
    }
  }
  return bytes;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Tags>> Tags::Join(std::span<const Run> runs, Budget& host) {
  auto tags = std::make_shared<Tags>();
  const int64_t estimate = Estimate(runs);
  if (estimate == 0) return tags;
  VERNIER_ASSIGN_OR_RETURN(Budget::Lease provisional, host.Reserve(estimate));
  int64_t rows = 0;
  for (const Run& run : runs) {
    for (int64_t i = 0; i < Tagged(run); ++i) {
      tags->string_ids_.Set(rows + i, (*run.string_ids)[run.first + i]);
      tags->labels_.Set(rows + i, (*run.labels)[run.first + i]);
    }
    rows += run.count;
  }
  tags->Index(rows);
  provisional.reset();
  VERNIER_ASSIGN_OR_RETURN(tags->lease_, host.Reserve(tags->Bytes()));
  return tags;
}

std::optional<int64_t> Tags::RowOf(std::string_view string_id) const {
  const auto found = rows_.find(string_id);
  return found == rows_.end() ? std::nullopt : std::optional<int64_t>(found->second);
}

void Tags::Mark(std::string_view label, kernels::RowMask& mask) const {
  const auto found = holders_.find(label);
  if (found == holders_.end()) return;
  if (found->second.mask) mask |= *found->second.mask;
  for (const int32_t row : found->second.rows) mask.Set(row);
}

void Tags::Index(int64_t rows) {
  rows_.reserve(string_ids_.size());
  for (int32_t row = 0; row < string_ids_.size(); ++row) rows_.emplace(string_ids_[row], row);
  for (int32_t row = 0; row < labels_.size(); ++row) {
    ForEachLabel(labels_[row],
                 [&](std::string_view label) { holders_[label].rows.push_back(row); });
  }
  for (auto& [label, holders] : holders_) {
    if (std::ssize(holders.rows) * 32 < rows) continue;
    holders.mask = std::make_unique<kernels::RowMask>(rows, false);
    for (const int32_t row : std::exchange(holders.rows, {})) holders.mask->Set(row);
  }
}

int64_t Tags::Bytes() const {
  size_t bytes =
      rows_.capacity() * sizeof(*rows_.begin()) + holders_.capacity() * sizeof(*holders_.begin());
  for (const auto& [label, holders] : holders_) {
    bytes += (holders.mask ? holders.mask->words().size() : holders.rows.capacity()) * 4;
  }
  return static_cast<int64_t>(bytes) + string_ids_.bytes() + labels_.bytes();
}

}  // namespace vernier::server
