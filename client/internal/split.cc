#include "client/internal/split.h"

#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/id_wire.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"

namespace vernier::internal {
namespace {

constexpr int64_t kEnvelopeBytes = 1024;  // Two set names, and the tags of the sides.

Side SliceOf(const Side& side, int64_t first, int64_t count) {
  if (const auto* subset = std::get_if<Subset>(&side.source)) {
    return Subset{subset->set, subset->ids.Slice(first, count)};
  }
  return std::get<Points>(side.source).Slice(first, count);
}

// What some of the points that a side lists add to a request.
int64_t BytesOf(const Side& side, int64_t first, int64_t count) {
  if (const auto* points = std::get_if<Points>(&side.source)) return count * points->row_bytes();
  const auto* subset = std::get_if<Subset>(&side.source);
  return subset == nullptr ? 0 : WireBytes(subset->ids.Slice(first, count));
}

int64_t BytesOf(const Side& side) { return BytesOf(side, 0, CountListed(side)); }

int64_t BytesOf(const IdList& denied) {
  constexpr int64_t kKeysAndLengths = 10;  // Of the list, and of its packed ids.
  return kKeysAndLengths + WireBytes(denied);
}

int64_t BytesOf(const Queries& queries) {
  int64_t bytes = BytesOf(queries.side) + std::ssize(std::as_bytes(queries.radii));
  for (const IdList& denied : queries.denied) bytes += BytesOf(denied);
  return bytes;
}

// Fills each part in turn. `paired` is the data, if they are divided too.
absl::StatusOr<std::vector<Part>> Divide(const Queries& queries, const Side* paired, int64_t room) {
  const auto bytes_of = [&](int64_t query) {
    return BytesOf(queries.side, query, 1) + (queries.radii.empty() ? 0 : int64_t{sizeof(double)}) +
           (queries.denied.empty() ? 0 : BytesOf(queries.denied[query])) +
           (paired == nullptr ? 0 : BytesOf(*paired, query, 1));
  };
  const int64_t count = queries.count();
  std::vector<Part> parts;
  for (int64_t first = 0, end = 0; first < count; first = end) {
    for (int64_t left = room; end < count; ++end) {
      left -= bytes_of(end);
      if (left < 0) break;
    }
    if (end == first) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "query %d takes %d bytes, and the data and the filter leave %d of a request: deny fewer "
          "ids, or load the data as a set",
          first, bytes_of(first), room));
    }
    parts.push_back({.first = first, .queries = queries.Slice(first, end - first)});
    if (paired != nullptr) parts.back().data.emplace(SliceOf(*paired, first, end - first));
  }
  return parts;
}

}  // namespace

int64_t CountListed(const Side& side) {
  if (const auto* points = std::get_if<Points>(&side.source)) return points->rows();
  if (const auto* subset = std::get_if<Subset>(&side.source)) return subset->ids.size();
  return 0;
}

absl::Status Queries::CheckDivisible() const {
  for (const auto& [size, what] : {std::pair(std::ssize(radii), "radii"),
                                   std::pair(std::ssize(denied), "lists of denied ids")}) {
    if (size == 0 || size == count()) continue;
    return absl::InvalidArgumentError(
        count() > 0
            ? absl::StrFormat("there are %d %s for %d queries", size, what, count())
            : absl::StrFormat(
                  "%d %s take several requests, so their queries must be given as points or by ids",
                  size, what));
  }
  return absl::OkStatus();
}

Queries Queries::Slice(int64_t first, int64_t size) const {
  return {.side = SliceOf(side, first, size),
          .radii = radii.empty() ? radii : radii.subspan(first, size),
          .denied = denied.empty() ? denied : denied.subspan(first, size)};
}

absl::Status CheckSides(const Side& data, const Queries& queries) {
  if (std::holds_alternative<Self>(data.source)) {
    return absl::InvalidArgumentError("Self can stand for the queries, but not for the data");
  }
  for (const Side* side : {&data, &queries.side}) {
    if (const auto* points = std::get_if<Points>(&side->source)) {
      VERNIER_RETURN_IF_ERROR(CheckShape(*points));
    } else if (const auto* subset = std::get_if<Subset>(&side->source)) {
      VERNIER_RETURN_IF_ERROR(CheckIds(subset->ids));
      VERNIER_RETURN_IF_ERROR(CheckText({&subset->set, 1}));
    } else if (const auto* name = std::get_if<std::string>(&side->source)) {
      VERNIER_RETURN_IF_ERROR(CheckText({name, 1}));
    }
  }
  for (const IdList& denied : queries.denied) VERNIER_RETURN_IF_ERROR(CheckIds(denied));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Part>> SplitQueries(const Side& data, const Queries& queries,
                                               int64_t max_bytes) {
  const int64_t room = max_bytes - kEnvelopeBytes - BytesOf(data);
  if (BytesOf(queries) <= room) return std::vector{Part{.queries = queries}};
  if (room <= 0) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the data and the filter are %d bytes too large for a request: filter by "
                        "labels rather than ids, or if the data are points, load them as a set",
                        -room));
  }
  VERNIER_RETURN_IF_ERROR(queries.CheckDivisible());
  return Divide(queries, nullptr, room);
}

absl::StatusOr<std::vector<Part>> SplitPairs(const Side& data, const Queries& queries,
                                             int64_t max_bytes) {
  const int64_t room = max_bytes - kEnvelopeBytes;
  if (BytesOf(data) + BytesOf(queries) <= room) return std::vector{Part{.queries = queries}};
  if (CountListed(data) != queries.count() || room <= 0) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the pairs do not fit in a request of %d bytes, and can be divided only if both sides list "
        "as many points or ids: load the sides as sets",
        max_bytes));
  }
  return Divide(queries, &data, room);
}

}  // namespace vernier::internal
