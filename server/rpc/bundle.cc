#include "server/rpc/bundle.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "server/rpc/points.h"

namespace vernier::server {
namespace {

// Small enough for the scheduler to size its batches, and for one slice to answer.
constexpr size_t kMaxQueries = 256;

bool ListsWithOneReach(const v1::NearestRequest& /*request*/) { return true; }

bool ListsWithOneReach(const v1::RadiusRequest& request) {
  return request.form() != v1::RADIUS_FORM_COUNTS && request.form() != v1::RADIUS_FORM_UNION &&
         request.radii().empty();
}

// Appends to `key` all that the queries of a bundle have in common. False if it cannot be in one.
template <typename Request>
bool Describe(Request& request, std::string& key) {
  // A field with an entry for each query could be wrong for every one and right for the bundle.
  if (!request.data().has_set() || !request.queries().has_points() || !ListsWithOneReach(request) ||
      !request.denied_per_query().empty()) {
    return false;
  }
  const v1::Points& point = request.queries().points();
  const absl::StatusOr<WirePoints> wire = WirePoints::Parse(point, "");
  if (!wire.ok() || wire->rows() != 1) return false;
  const std::array<int32_t, 3> shape = {point.dimension(), point.raw_type(), point.float64_size()};
  key.append(reinterpret_cast<const char*>(shape.data()), sizeof(shape));

  v1::Side* queries = request.unsafe_arena_release_queries();
  std::ignore = request.AppendToString(&key);
  request.unsafe_arena_set_allocated_queries(queries);
  return true;
}

bool Describe(v1::TaggedQuery& query, std::string& key) {
  key.assign(1, static_cast<char>(query.query_case()));
  if (query.has_nearest()) return Describe(*query.mutable_nearest(), key);
  return query.has_radius() && Describe(*query.mutable_radius(), key);
}

v1::Points& PointsOf(v1::TaggedQuery& query) {
  return *(query.has_nearest() ? query.mutable_nearest()->mutable_queries()
                               : query.mutable_radius()->mutable_queries())
              ->mutable_points();
}

// Copies `count` elements from `first` on, if the reply has that field at all.
template <typename Field>
void Cut(const Field& all, int first, int count, Field& own) {
  if (!all.empty()) own.Add(all.begin() + first, all.begin() + first + count);
}

}  // namespace

std::vector<Queries> Group(const Queries& queries) {
  std::vector<Queries> groups;
  absl::flat_hash_map<std::string, size_t> filling;  // The group that takes each kind.
  std::string key;
  for (v1::TaggedQuery* query : queries) {
    size_t group = groups.size();
    if (Describe(*query, key)) {
      size_t& latest = filling.try_emplace(key, group).first->second;
      if (latest < group && groups[latest].size() == kMaxQueries) latest = group;
      group = latest;
    }
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(query);
  }
  return groups;
}

void Merge(const Queries& bundle, v1::TaggedQuery& merged) {
  merged = *bundle.front();
  v1::Points& all = PointsOf(merged);
  const int count = static_cast<int>(bundle.size());
  all.mutable_raw()->reserve(all.raw().size() * count);
  all.mutable_float32()->Reserve(all.float32_size() * count);
  all.mutable_float64()->Reserve(all.float64_size() * count);
  for (v1::TaggedQuery* query : std::span(bundle).subspan(1)) {
    const v1::Points& point = PointsOf(*query);
    all.mutable_raw()->append(point.raw());
    all.mutable_float32()->MergeFrom(point.float32());
    all.mutable_float64()->MergeFrom(point.float64());
    // No timeout is 0, which this wraps around to the longest.
    merged.set_timeout_micros(std::min(merged.timeout_micros() - 1, query->timeout_micros() - 1) +
                              1);
  }
}

void ListCutter::Next(v1::NeighborLists& own) {
  const int size = static_cast<int>(all_.sizes(list_));
  own.Clear();
  if (list_ == 0) own.set_offset(all_.offset());
  own.add_sizes(size);
  Cut(all_.ids(), hit_, size, *own.mutable_ids());
  Cut(all_.string_ids(), hit_, size, *own.mutable_string_ids());
  Cut(all_.distances(), hit_, size, *own.mutable_distances());
  Cut(all_.totals(), list_, 1, *own.mutable_totals());
  hit_ += size;
  ++list_;
  own.set_continues(done() && all_.continues());
}

}  // namespace vernier::server
