#include "kernels/queries.h"

#include <variant>

namespace vernier::kernels {
namespace {

std::span<const std::byte> BytesOf(const PointsView& points) {
  return {static_cast<const std::byte*>(points.data), static_cast<size_t>(points.bytes())};
}

}  // namespace

PointsView ShapeOf(const QueryRows& part) {
  const auto* resident = std::get_if<SegmentRows>(&part);
  return resident != nullptr ? ShapeOf(std::span(resident, 1)) : std::get<PointsView>(part);
}

QueryRows Slice(const QueryRows& part, int64_t first, int64_t count) {
  if (const auto* host = std::get_if<PointsView>(&part)) return host->Slice(first, count);
  const auto& resident = std::get<SegmentRows>(part);
  return SegmentRows{resident.segment, resident.first + first, count};
}

int64_t CountRows(std::span<const QueryRows> parts) {
  int64_t rows = 0;
  for (const QueryRows& part : parts) rows += ShapeOf(part).rows;
  return rows;
}

std::vector<QueryRows> PickRows(std::span<const QueryRows> parts,
                                std::span<const int64_t> numbers) {
  std::vector<QueryRows> picked;
  auto next = numbers.begin();
  int64_t start = 0;
  for (const QueryRows& part : parts) {
    const int64_t end = start + ShapeOf(part).rows;
    while (next != numbers.end() && *next < end) {
      const int64_t first = *next;
      int64_t after = first;
      for (; next != numbers.end() && *next == after && after < end; ++next) ++after;
      picked.push_back(Slice(part, first - start, after - first));
    }
    start = end;
  }
  return picked;
}

StagedQueries::StagedQueries(Device& device, std::span<const QueryRows> parts) : device_(device) {
  for (const QueryRows& part : parts) {
    if (const auto* host = std::get_if<PointsView>(&part)) {
      if (!waiting_.empty() && waiting_.front().type != host->type) Upload();
      waiting_.push_back(*host);
    } else {
      Upload();
      const auto& resident = std::get<SegmentRows>(part);
      views_.push_back(resident.segment->points().Slice(resident.first, resident.count));
    }
  }
  Upload();
}

void StagedQueries::Upload() {
  if (waiting_.empty()) return;
  PointsView whole = waiting_.front();
  std::vector<std::byte> joined;
  if (waiting_.size() > 1) {
    whole.rows = 0;
    for (const PointsView& part : waiting_) {
      joined.insert(joined.end(), BytesOf(part).begin(), BytesOf(part).end());
      whole.rows += part.rows;
    }
    whole.data = joined.data();
  }
  whole.data = copies_.emplace_back(Array<std::byte>::CopyOf(device_, BytesOf(whole))).data();
  views_.push_back(whole);
  waiting_.clear();
}

}  // namespace vernier::kernels
