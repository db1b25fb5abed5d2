#include "server/catalog/compaction.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/row_mask.h"
#include "kernels/set.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

std::vector<size_t> SmallestFirst(const Snapshot& set) {
  std::vector<size_t> order(set.segments.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return set.segments[index].count(); });
  return order;
}

// Dead rows cost a search as much as live ones.
bool IsWorn(const kernels::LiveSegment& part) {
  return part.count() * 4 < part.segment->rows() * 3;
}

std::vector<Tags::Run> TagsOf(std::span<const kernels::SegmentRows> runs, const Snapshot& set) {
  std::vector<Tags::Run> tag_runs;
  for (const kernels::SegmentRows& run : runs) {
    size_t index = 0;
    while (set.segments[index].segment.get() != run.segment) ++index;
    const Tags& tags = *set.tags[index];
    tag_runs.push_back({&tags.string_ids(), &tags.labels(), run.first, run.count});
  }
  return tag_runs;
}

}  // namespace

std::optional<size_t> FindTail(const Snapshot& set, int64_t rows, int64_t text_bytes,
                               const LayoutOptions& layout) {
  if (set.segments.empty()) return std::nullopt;
  const size_t smallest = SmallestFirst(set).front();
  rows += set.segments[smallest].count();
  const int64_t bytes =
      rows * set.schema->row_bytes() + text_bytes + set.tags[smallest]->text_bytes();
  if (rows > layout.tail_rows || bytes > layout.tail_bytes) return std::nullopt;
  return smallest;
}

std::vector<size_t> PickMerge(const Snapshot& set, const LayoutOptions& layout, int64_t max_bytes) {
  const int64_t max_rows = std::min(max_bytes / set.schema->row_bytes(), kernels::kMaxSegmentRows);
  const std::optional<size_t> tail = FindTail(set, 1, 0, layout);
  const std::vector<size_t> order = SmallestFirst(set);
  // The tail is left to the writes, which would only outdate a merge of it.
  for (size_t first = tail ? 1 : 0; first < order.size(); ++first) {
    std::vector<size_t> picks = {order[first]};
    int64_t rows = set.segments[order[first]].count();
    for (size_t i = first + 1; i < order.size(); ++i) {
      const int64_t more = set.segments[order[i]].count();
      if (more >= layout.growth * rows || rows + more > max_rows) break;
      picks.push_back(order[i]);
      rows += more;
    }
    if (picks.size() > 1) return picks;
  }
  for (const size_t index : order) {
    if (IsWorn(set.segments[index]) && set.segments[index].count() <= max_rows) return {index};
  }
  return {};
}

absl::StatusOr<Merge> Merge::Run(const Snapshot& set, std::span<const size_t> picks,
                                 const Workshop& shop) {
  Merge merge;
  for (const size_t pick : picks) merge.sources_.push_back(set.segments[pick]);
  const kernels::LiveRows live = kernels::ListLive(merge.sources_);
  VERNIER_ASSIGN_OR_RETURN(merge.tags_, Tags::Join(TagsOf(live.runs, set), shop.host));
  kernels::SegmentOptions options = {.metrics = set.metrics(), .box = set.schema->box};
  options.ids = live.ids;
  VERNIER_ASSIGN_OR_RETURN(merge.segment_, shop.engine.Gather(live.runs, options));
  return merge;
}

absl::Status Merge::Install(Snapshot& set, kernels::Engine& engine) const {
  kernels::RowMask live(segment_->rows(), true);
  for (const kernels::LiveSegment& source : sources_) {
    // If the source is gone, its rows have been deleted or live on in another segment.
    kernels::RowMask died = source.Mask();
    const auto now =
        std::ranges::find(set.segments, source.segment, &kernels::LiveSegment::segment);
    if (now != set.segments.end()) {
      died -= now->Mask();
      set.Remove(now - set.segments.begin());
    }
    died.ForEach(
        [&](int64_t row) { live.Clear(*segment_->ids().RowOf(source.segment->ids().IdOf(row))); });
  }
  if (live.Count() == 0) return absl::OkStatus();
  set.Add(segment_, tags_);
  return set.Restrict(engine, set.segments.size() - 1, std::move(live));
}

}  // namespace vernier::server
