#include "kernels/set.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>

namespace vernier::kernels {

int64_t CountLive(std::span<const LiveSegment> set) {
  int64_t count = 0;
  for (const LiveSegment& part : set) count += part.count();
  return count;
}

std::optional<Place> Locate(std::span<const LiveSegment> set, int64_t id) {
  for (int segment = 0; segment < std::ssize(set); ++segment) {
    const std::optional<int64_t> row = set[segment].segment->ids().RowOf(id);
    if (row && set[segment].IsLive(*row)) return Place{segment, *row};
  }
  return std::nullopt;
}

LiveRows ListLive(std::span<const LiveSegment> set) {
  // The id, the segment and the row that is next in each segment.
  using Head = std::tuple<int64_t, int, int64_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto advance = [&](int segment, int64_t row) {
    const LiveSegment& part = set[segment];
    while (row < part.segment->rows() && !part.IsLive(row)) ++row;
    if (row < part.segment->rows()) heads.emplace(part.segment->ids().IdOf(row), segment, row);
  };
  for (int segment = 0; segment < std::ssize(set); ++segment) advance(segment, 0);

  LiveRows live;
  live.ids.reserve(CountLive(set));
  while (!heads.empty()) {
    const auto [id, segment, first] = heads.top();
    heads.pop();
    const int64_t last_id = heads.empty() ? INT64_MAX : std::get<0>(heads.top());
    const LiveSegment& part = set[segment];
    const RowIds& ids = part.segment->ids();
    int64_t row = first;
    for (; row < ids.size() && part.IsLive(row) && ids.IdOf(row) <= last_id; ++row) {
      live.ids.push_back(ids.IdOf(row));
    }
    live.runs.push_back({part.segment.get(), first, row - first});
    advance(segment, row);
  }
  return live;
}

std::optional<Undefined> FindUndefined(std::span<const LiveSegment> set, const Metric& metric) {
  const DefectSet fatal = DefectsFor(metric);
  for (const LiveSegment& part : set) {
    if ((part.segment->defects() & fatal) == 0) continue;
    for (int64_t row = 0; row < part.segment->rows(); ++row) {
      const DefectSet defects = part.segment->DefectsOf(row) & fatal;
      if (defects != 0 && part.IsLive(row)) {
        return Undefined{part.segment->ids().IdOf(row), Explain(defects)};
      }
    }
  }
  return std::nullopt;
}

}  // namespace vernier::kernels
