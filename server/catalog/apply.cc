#include "server/catalog/apply.h"

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "server/catalog/compaction.h"
#include "server/status_macros.h"
#include "tbb/parallel_for.h"

namespace vernier::server {
namespace {

using Blocks = std::span<const Block* const>;

// Below this, a copy to the device costs more in its call than in its bytes.
constexpr int64_t kMinCopyBytes = 64 << 10;

// Consecutive rows of one block, and the row of the new segment where they start.
struct Run {
  const Block* block;
  int64_t first;
  int64_t count;
  int64_t start;
};

// The rows that make the new segment, in id order.
struct Arrangement {
  int64_t rows() const { return runs.empty() ? 0 : runs.back().start + runs.back().count; }

  void Add(const Block& block, int64_t first, int64_t count) {
    if (runs.empty() || runs.back().block != &block ||
        runs.back().first + runs.back().count != first) {
      runs.push_back({&block, first, 0, rows()});
    }
    runs.back().count += count;
  }

  std::vector<Run> runs;
  Budget::Lease lease;
};

bool IsInOrder(Blocks blocks) {
  int64_t last = kernels::kNoId;
  for (const Block* block : blocks) {
    if (block->rows() == 0) continue;
    if (block->deletes || block->IdOf(0) <= last ||
        std::ranges::adjacent_find(block->ids, std::greater_equal()) != block->ids.end()) {
      return false;
    }
    last = block->IdOf(block->rows() - 1);
  }
  return true;
}

absl::StatusOr<Arrangement> Arrange(Blocks blocks, Budget& host) {
  Arrangement made;
  if (std::ranges::all_of(blocks, &Block::deletes)) return made;
  if (IsInOrder(blocks)) {
    for (const Block* block : blocks) {
      if (block->rows() > 0) made.Add(*block, 0, block->rows());
    }
    return made;
  }

  struct Entry {
    auto operator<=>(const Entry&) const = default;

    int64_t id;
    int32_t block;
    int32_t row;
  };
  int64_t rows = 0;
  for (const Block* block : blocks) rows += block->rows();
  VERNIER_ASSIGN_OR_RETURN(made.lease, host.Reserve(rows * kBytesPerSortedRow));
  std::vector<Entry> entries;
  entries.reserve(rows);
  for (int32_t block = 0; block < std::ssize(blocks); ++block) {
    for (int32_t row = 0; row < blocks[block]->rows(); ++row) {
      entries.push_back({blocks[block]->IdOf(row), block, row});
    }
  }
  std::ranges::sort(entries, std::less());
  for (int64_t i = 0; i < rows; ++i) {
    const auto& [id, block, row] = entries[i];
    if (blocks[block]->deletes || (i + 1 < rows && entries[i + 1].id == id)) continue;
    made.Add(*blocks[block], row, 1);
  }
  return made;
}

// Empty if the ids are consecutive.
std::vector<int64_t> ListIds(const Arrangement& made) {
  const Run& front = made.runs.front();
  const Run& back = made.runs.back();
  const auto span = static_cast<uint64_t>(back.block->IdOf(back.first + back.count - 1)) -
                    static_cast<uint64_t>(front.block->IdOf(front.first));
  std::vector<int64_t> ids;
  if (std::cmp_equal(span, made.rows() - 1)) return ids;
  ids.reserve(made.rows());
  for (const Run& run : made.runs) {
    for (int64_t i = 0; i < run.count; ++i) ids.push_back(run.block->IdOf(run.first + i));
  }
  return ids;
}

absl::Status Load(const Arrangement& made, std::vector<kernels::Metric> indexes, Snapshot& set,
                  const Workshop& shop) {
  const Schema& schema = *set.schema;
  std::vector<kernels::PointsView> chunks;
  std::vector<Tags::Run> tag_runs;
  std::vector<kernels::DefectSet> defects;
  for (const Run& run : made.runs) {
    chunks.push_back(run.block->values.Slice(run.first, run.count));
    const auto first = run.block->defects.begin() + run.first;
    defects.insert(defects.end(), first, first + run.count);
    tag_runs.push_back({&run.block->string_ids, &run.block->labels, run.first, run.count});
  }
  VERNIER_ASSIGN_OR_RETURN(auto tags, Tags::Join(tag_runs, shop.host));

  const int64_t bytes = made.rows() * schema.row_bytes();
  Budget::Lease lease;
  std::unique_ptr<std::byte[]> joined;
  if (chunks.size() > 1 && bytes / std::ssize(chunks) < kMinCopyBytes) {
    VERNIER_ASSIGN_OR_RETURN(lease, shop.host.Reserve(bytes));
    joined = std::make_unique_for_overwrite<std::byte[]>(bytes);
    const size_t grain = 1 + chunks.size() * (1 << 20) / bytes;
    tbb::parallel_for(tbb::blocked_range<size_t>(0, chunks.size(), grain), [&](const auto& range) {
      for (size_t i = range.begin(); i < range.end(); ++i) {
        std::copy_n(static_cast<const std::byte*>(chunks[i].data), chunks[i].bytes(),
                    &joined[made.runs[i].start * schema.row_bytes()]);
      }
    });
    chunks = {{joined.get(), schema.type, made.rows(), schema.dim}};
  }

  const std::vector<int64_t> ids = ListIds(made);
  kernels::SegmentOptions options = {.metrics = std::move(indexes), .box = schema.box};
  options.first_id = made.runs.front().block->IdOf(made.runs.front().first);
  options.ids = ids;
  options.defects = defects;
  VERNIER_ASSIGN_OR_RETURN(auto segment, shop.engine.Load(chunks, options));
  set.Add(std::move(segment), std::move(tags));
  return absl::OkStatus();
}

// Clears the bit of each live row that has an id in `blocks`.
absl::Status Retire(Blocks blocks, Snapshot& set, kernels::Engine& engine) {
  for (size_t index = 0; index < set.segments.size(); ++index) {
    const kernels::LiveSegment& part = set.segments[index];
    const kernels::RowIds& ids = part.segment->ids();
    const int64_t last = ids.IdOf(ids.size() - 1);
    std::optional<kernels::RowMask> live;
    for (const Block* block : blocks) {
      if (block->ids.empty() && block->first_id > last) continue;
      for (int64_t i = 0; i < block->rows(); ++i) {
        const std::optional<int64_t> row = ids.RowOf(block->IdOf(i));
        if (!row || !part.IsLive(*row)) continue;
        if (!live) live = part.Mask();
        live->Clear(*row);
      }
    }
    if (live) VERNIER_RETURN_IF_ERROR(set.Restrict(engine, index, *std::move(live)));
  }
  set.RemoveDeadSegments();
  return absl::OkStatus();
}

}  // namespace

absl::Status Apply(Blocks blocks, Snapshot& set, const Workshop& shop) {
  VERNIER_ASSIGN_OR_RETURN(const Arrangement made, Arrange(blocks, shop.host));
  VERNIER_RETURN_IF_ERROR(Retire(blocks, set, shop.engine));
  if (made.rows() == 0) return absl::OkStatus();
  int64_t text_bytes = 0;
  for (const Block* block : blocks) {
    if (!block->deletes) text_bytes += block->string_ids.text_bytes() + block->labels.text_bytes();
  }
  const std::optional<size_t> tail = FindTail(set, made.rows(), text_bytes, shop.layout);
  if (!tail) return Load(made, set.metrics(), set, shop);

  VERNIER_RETURN_IF_ERROR(Load(made, {}, set, shop));
  const size_t both[] = {*tail, set.segments.size() - 1};
  VERNIER_ASSIGN_OR_RETURN(const Merge merge, Merge::Run(set, both, shop));
  return merge.Install(set, shop.engine);
}

}  // namespace vernier::server
