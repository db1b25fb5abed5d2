#include "server/catalog/snapshot.h"

#include <algorithm>
#include <utility>

#include "kernels/set.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

absl::Status ReadValues(const Snapshot& set, kernels::Engine& engine,
                        std::span<const kernels::Place> places, std::span<std::byte> out) {
  const int64_t row_bytes = set.schema->row_bytes();
  for (int index = 0; index < std::ssize(set.segments); ++index) {
    const kernels::Segment& segment = *set.segments[index].segment;
    std::vector<int64_t> rows;
    for (const kernels::Place& place : places) {
      if (place.segment == index) rows.push_back(place.row);
    }
    if (rows.size() == places.size()) return engine.Read(segment, rows, out);

    std::vector<std::byte> values(rows.size() * row_bytes);
    VERNIER_RETURN_IF_ERROR(engine.Read(segment, rows, values));
    for (int64_t i = 0, taken = 0; i < std::ssize(places); ++i) {
      if (places[i].segment != index) continue;
      std::copy_n(&values[taken++ * row_bytes], row_bytes, &out[i * row_bytes]);
    }
  }
  return absl::OkStatus();
}

}  // namespace

int64_t Snapshot::rows() const { return kernels::CountLive(segments); }

int64_t Snapshot::device_bytes() const {
  int64_t bytes = 0;
  for (const auto& [segment, live] : segments) {
    bytes += segment->bytes() + (live ? live->bytes() : 0);
  }
  return bytes;
}

std::optional<int64_t> Snapshot::IdOf(std::string_view string_id) const {
  for (size_t index = 0; index < segments.size(); ++index) {
    const std::optional<int64_t> row = tags[index]->RowOf(string_id);
    if (row && segments[index].IsLive(*row)) return segments[index].segment->ids().IdOf(*row);
  }
  return std::nullopt;
}

std::string_view Snapshot::StringIdOf(int64_t live_id) const {
  const kernels::Place place = *kernels::Locate(segments, live_id);
  return tags[place.segment]->string_ids()[place.row];
}

absl::StatusOr<Block> Snapshot::Read(kernels::Engine& engine, std::span<const int64_t> ids,
                                     int64_t max_bytes, std::vector<std::byte>& values) const {
  Block block;
  std::vector<kernels::Place> places;
  int64_t bytes = 0;
  for (const int64_t id : ids) {
    const kernels::Place place = *kernels::Locate(segments, id);
    const std::string_view string_id = tags[place.segment]->string_ids()[place.row];
    const std::string_view labels = tags[place.segment]->labels()[place.row];
    bytes += schema->row_bytes() + 8 + std::ssize(string_id) + std::ssize(labels);
    if (bytes > max_bytes && !places.empty()) break;
    block.string_ids.Set(std::ssize(places), string_id);
    block.labels.Set(std::ssize(places), labels);
    block.ids.push_back(id);
    places.push_back(place);
  }
  values.resize(places.size() * schema->row_bytes());
  block.values = {values.data(), schema->type, std::ssize(places), schema->dim};
  VERNIER_RETURN_IF_ERROR(ReadValues(*this, engine, places, values));
  return block;
}

void Snapshot::Add(std::shared_ptr<const kernels::Segment> segment,
                   std::shared_ptr<const Tags> its_tags) {
  segments.push_back({std::move(segment)});
  tags.push_back(std::move(its_tags));
}

void Snapshot::Remove(size_t index) {
  segments.erase(segments.begin() + index);
  tags.erase(tags.begin() + index);
}

absl::Status Snapshot::Restrict(kernels::Engine& engine, size_t index, kernels::RowMask live) {
  if (live.Count() == segments[index].count()) return absl::OkStatus();
  VERNIER_ASSIGN_OR_RETURN(segments[index].live,
                           engine.LoadBitmap(*segments[index].segment, std::move(live)));
  return absl::OkStatus();
}

void Snapshot::RemoveDeadSegments() {
  for (size_t index = segments.size(); index-- > 0;) {
    if (segments[index].count() == 0) Remove(index);
  }
}

}  // namespace vernier::server
