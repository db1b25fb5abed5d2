#include "client/internal/split.h"

#include <algorithm>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"

namespace vernier::internal {
namespace {

constexpr int64_t kEnvelopeBytes = 1024;  // Two set names, and the tags of the sides.

// What each of a side's points adds to a request.
int64_t BytesEach(const Side& side) {
  if (const auto* points = std::get_if<Points>(&side.source)) return points->row_bytes();
  return std::holds_alternative<Subset>(side.source) ? sizeof(int64_t) : 0;
}

}  // namespace

Side Slice(const Side& side, int64_t first, int64_t count) {
  if (const auto* subset = std::get_if<Subset>(&side.source)) {
    return Subset{subset->set, subset->ids.subspan(first, count)};
  }
  return std::get<Points>(side.source).Slice(first, count);
}

absl::Status CheckSides(const Side& data, const Side& queries) {
  if (std::holds_alternative<Self>(data.source)) {
    return absl::InvalidArgumentError("Self can stand for the queries, but not for the data");
  }
  for (const Side* side : {&data, &queries}) {
    if (const auto* points = std::get_if<Points>(&side->source))
      VERNIER_RETURN_IF_ERROR(CheckShape(*points));
  }
  return absl::OkStatus();
}

int64_t CountListed(const Side& side) {
  if (const auto* points = std::get_if<Points>(&side.source)) return points->rows();
  if (const auto* subset = std::get_if<Subset>(&side.source)) return std::ssize(subset->ids);
  return 0;
}

absl::StatusOr<std::vector<Part>> SplitQueries(const Side& data, const Side& queries,
                                               std::span<const double> radii, int64_t max_bytes) {
  VERNIER_RETURN_IF_ERROR(CheckSides(data, queries));
  const int64_t data_bytes = CountListed(data) * BytesEach(data);
  const int64_t room = max_bytes - kEnvelopeBytes - data_bytes;
  const int64_t count = CountListed(queries);
  if (count * BytesEach(queries) + std::ssize(std::as_bytes(radii)) <= room) {
    return std::vector{Part{.queries = queries, .radii = radii}};
  }

  const int64_t each = BytesEach(queries) + (radii.empty() ? 0 : sizeof(double));
  if (room < each) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%d bytes of data leave no room for a query in a request of %d: load them as a set",
        data_bytes, max_bytes));
  }
  if (BytesEach(queries) == 0) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%d radii take several requests, so their queries must be given as points or by ids",
        radii.size()));
  }
  if (!radii.empty() && std::ssize(radii) != count) {
    return absl::InvalidArgumentError(
        absl::StrFormat("there are %d radii for %d queries", radii.size(), count));
  }

  std::vector<Part> parts;
  for (int64_t first = 0; first < count; first += room / each) {
    const int64_t size = std::min(room / each, count - first);
    parts.push_back({.first = first,
                     .queries = Slice(queries, first, size),
                     .radii = radii.empty() ? radii : radii.subspan(first, size)});
  }
  return parts;
}

absl::StatusOr<std::vector<Part>> SplitPairs(const Side& data, const Side& queries,
                                             int64_t max_bytes) {
  VERNIER_RETURN_IF_ERROR(CheckSides(data, queries));
  const int64_t room = max_bytes - kEnvelopeBytes;
  const int64_t count = CountListed(queries);
  if (CountListed(data) * BytesEach(data) + count * BytesEach(queries) <= room) {
    return std::vector{Part{.queries = queries}};
  }

  const int64_t each = BytesEach(data) + BytesEach(queries);
  if (CountListed(data) != count || room < each) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the pairs do not fit in a request of %d bytes, and can be divided only if both sides list "
        "as many points or ids: load the sides as sets",
        max_bytes));
  }
  std::vector<Part> parts;
  for (int64_t first = 0; first < count; first += room / each) {
    const int64_t size = std::min(room / each, count - first);
    parts.push_back(
        {.first = first, .queries = Slice(queries, first, size), .data = Slice(data, first, size)});
  }
  return parts;
}

}  // namespace vernier::internal
