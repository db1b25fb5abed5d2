// A set as a plain map, and what queries should find in it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernels/query.h"
#include "tests/support/oracle.h"
#include "vernier/v1/ids.pb.h"

namespace vernier::test {

// Coordinates are small integers, so that ties abound and squared distances are exact.
using Coordinates = std::array<double, 3>;

inline double SquaredDistance(const Coordinates& a, const Coordinates& b) {
  const auto view = [](const Coordinates& point) {
    return kernels::PointsView{point.data(), kernels::DataType::kFloat64, 1, 3};
  };
  return std::round(
      Distance<double>({{kernels::MetricKind::kSquaredEuclidean}}, view(a), 0, view(b), 0));
}

// A string id is its number in decimal.
inline bool Has(const v1::IdList& list, int64_t id) {
  return std::ranges::count(list.ids(), id) +
             std::ranges::count(list.string_ids(), std::to_string(id)) >
         0;
}

struct ModelPoint {
  bool Passes(const v1::Filter& filter) const {
    const auto held = [&](const std::string& label) { return labels.contains(label); };
    return (filter.any_labels().empty() || std::ranges::any_of(filter.any_labels(), held)) &&
           std::ranges::all_of(filter.all_labels(), held) &&
           std::ranges::none_of(filter.no_labels(), held) &&
           (!filter.has_allowed() || Has(filter.allowed(), id)) && !Has(filter.denied(), id);
  }

  int64_t id = 0;
  Coordinates at = {};
  std::set<std::string> labels;
};

struct Model {
  void Upsert(const ModelPoint& point) {
    const auto known = ranks.try_emplace(point.id, string_ids ? next_id : point.id).first;
    next_id = std::max(next_id, known->second + 1);
    points[known->second] = point;
  }

  bool Delete(int64_t id) {
    const auto known = ranks.extract(id);
    return known && points.erase(known.mapped()) > 0;
  }

  // In id order.
  std::vector<ModelPoint> Passing(const v1::Filter& filter) const {
    std::vector<ModelPoint> passing;
    for (const auto& [rank, point] : points) {
      if (point.Passes(filter)) passing.push_back(point);
    }
    return passing;
  }

  bool string_ids = false;
  int64_t next_id = 0;
  std::map<int64_t, int64_t> ranks;      // Each id's place in id order.
  std::map<int64_t, ModelPoint> points;  // By that.
};

// All of `data`, which are in id order, but for those left out; nearest first.
inline std::vector<kernels::Neighbor> Ranked(const std::vector<ModelPoint>& data,
                                             const Coordinates& query, const v1::IdList& denied,
                                             int64_t excluded) {
  std::vector<kernels::Neighbor> ranked;
  for (const ModelPoint& point : data) {
    if (point.id == excluded || Has(denied, point.id)) continue;
    ranked.push_back({SquaredDistance(query, point.at), point.id});
  }
  std::ranges::stable_sort(ranked, {}, &kernels::Neighbor::distance);
  return ranked;
}

}  // namespace vernier::test
