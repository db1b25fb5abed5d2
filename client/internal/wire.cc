#include "client/internal/wire.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/errors.h"
#include "client/internal/id_wire.h"
#include "client/internal/status_macros.h"

namespace vernier::internal {
namespace {

static_assert(std::endian::native == std::endian::little, "Points go out as they lie in memory.");

// The library's enums list the API's values in order, less UNSPECIFIED.
template <typename Wire, typename Own>
constexpr Wire ToWire(Own value) {
  return static_cast<Wire>(static_cast<int>(value) + 1);
}

template <typename Own>
constexpr Own FromWire(int value) {
  return static_cast<Own>(value - 1);
}

static_assert(ToWire<v1::DataType>(DataType::kUint32) == v1::DataType_MAX);
static_assert(ToWire<v1::MetricKind>(MetricKind::kMahalanobis) == v1::MetricKind_MAX);
static_assert(ToWire<v1::IdType>(IdType::kString) == v1::IdType_MAX);
static_assert(ToWire<v1::Priority>(Priority::kHigh) == v1::Priority_MAX);
static_assert(ToWire<v1::Reduction>(Reduction::kMax) == v1::REDUCTION_MAX);

Metric Decode(const v1::Metric& metric) {
  return {.kind = FromWire<MetricKind>(metric.kind()),
          .p = metric.has_p() ? std::optional(metric.p()) : std::nullopt,
          .variances = {metric.variances().begin(), metric.variances().end()},
          .inverse_covariance = {metric.inverse_covariance().begin(),
                                 metric.inverse_covariance().end()},
          .estimate = metric.estimate()};
}

}  // namespace

absl::Status Malformed() { return absl::DataLossError("the server's reply is malformed"); }

absl::Status CheckShape(PointsView points) {
  constexpr int64_t kMaxDimension = 1 << 22;
  if (points.dimension() < 1 || points.dimension() > kMaxDimension) {
    return absl::InvalidArgumentError(absl::StrFormat("a point has from 1 to %d values, not %d",
                                                      kMaxDimension, points.dimension()));
  }
  if (std::ssize(points.bytes()) % points.row_bytes() != 0) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%d bytes of %s do not make whole rows of %d values", points.bytes().size(),
                        NameOf(points.type()), points.dimension()));
  }
  return absl::OkStatus();
}

v1::DataType Encode(DataType type) { return ToWire<v1::DataType>(type); }
v1::Priority Encode(Priority priority) { return ToWire<v1::Priority>(priority); }
v1::Reduction Encode(Reduction reduction) { return ToWire<v1::Reduction>(reduction); }

void Encode(PointsView points, v1::Points& out) {
  out.set_dimension(static_cast<int32_t>(points.dimension()));
  out.set_raw_type(Encode(points.type()));
  out.mutable_raw()->assign(reinterpret_cast<const char*>(points.bytes().data()),
                            points.bytes().size());
}

void Encode(const Metric& metric, v1::Metric& out) {
  out.set_kind(ToWire<v1::MetricKind>(metric.kind));
  if (metric.p) out.set_p(*metric.p);
  out.mutable_variances()->Assign(metric.variances.begin(), metric.variances.end());
  out.mutable_inverse_covariance()->Assign(metric.inverse_covariance.begin(),
                                           metric.inverse_covariance.end());
  out.set_estimate(metric.estimate);
}

void Encode(const Schema& schema, v1::Schema& out) {
  out.set_dimension(static_cast<int32_t>(std::clamp<int64_t>(schema.dimension, -1, INT32_MAX)));
  out.set_data_type(Encode(schema.type));
  for (const Metric& metric : schema.metrics) Encode(metric, *out.add_metrics());
  out.mutable_box()->Add(schema.box.begin(), schema.box.end());
  out.set_id_type(ToWire<v1::IdType>(schema.id_type));
  out.set_ephemeral(schema.ephemeral);
}

void Encode(const Side& side, v1::Side& out) {
  if (const auto* points = std::get_if<Points>(&side.source)) {
    Encode(*points, *out.mutable_points());
  } else if (const auto* subset = std::get_if<Subset>(&side.source)) {
    out.mutable_subset()->set_set(subset->set);
    EncodeIds(subset->ids, *out.mutable_subset());
  } else {
    out.set_set(std::get<std::string>(side.source));
  }
}

SetInfo Decode(const v1::PointSet& set) {
  if (set.has_error()) return {.name = set.name(), .status = FromServer(set.error())};
  const v1::Schema& wire = set.schema();
  Schema schema = {
      .dimension = wire.dimension(),
      .type = FromWire<DataType>(wire.data_type()),
      .box = {wire.box().begin(), wire.box().end()},
      .id_type = wire.id_type() == v1::ID_TYPE_STRING ? IdType::kString : IdType::kInt64,
      .ephemeral = wire.ephemeral()};
  for (const v1::Metric& metric : wire.metrics()) schema.metrics.push_back(Decode(metric));
  return {.name = set.name(),
          .schema = std::move(schema),
          .version = set.version(),
          .point_count = set.point_count(),
          .device_bytes = set.device_bytes(),
          .uid = set.uid()};
}

ServerStats Decode(const v1::GetStatsResponse& stats) {
  return {.device = stats.device(),
          .launches = stats.launches(),
          .queries = stats.queries(),
          .batch_sizes = {stats.batch_sizes().begin(), stats.batch_sizes().end()},
          .busy = absl::Microseconds(stats.busy_micros()),
          .refused = stats.refused(),
          .waiting = stats.waiting(),
          .read_only = stats.read_only()};
}

const v1::NeighborLists& ListsOf(const v1::TaggedAnswer& answer) {
  return answer.has_nearest() ? answer.nearest().lists() : answer.radius().lists();
}

absl::Status CheckLists(const v1::NeighborLists& lists) {
  const int hits = std::max(lists.ids_size(), lists.string_ids_size());
  const bool sound =
      std::accumulate(lists.sizes().begin(), lists.sizes().end(), int64_t{0}) == hits &&
      (lists.ids().empty() || lists.string_ids().empty()) && Parallel(lists.distances(), hits) &&
      Parallel(lists.totals(), lists.sizes_size()) &&
      Parallel(lists.query_ids(), lists.sizes_size()) &&
      Parallel(lists.query_string_ids(), lists.sizes_size());
  return sound ? absl::OkStatus() : Malformed();
}

absl::StatusOr<NeighborBatch> DecodeLists(const v1::TaggedAnswer& answer, const Place& place) {
  const v1::NeighborLists& lists = ListsOf(answer);
  VERNIER_RETURN_IF_ERROR(CheckLists(lists));
  const int count = lists.sizes_size();
  NeighborBatch batch = {.info = place.info, .lists = std::vector<NeighborList>(count)};
  std::span<const std::string> strings;  // The message does not keep them side by side.
  if (!lists.string_ids().empty()) {
    auto copies = std::make_shared<const std::vector<std::string>>(StringsOf(lists.string_ids()));
    strings = *copies;
    batch.storage = std::move(copies);
  }
  size_t start = 0;
  for (int i = 0; i < count; ++i) {
    const size_t size = lists.sizes(i);
    NeighborList& list = batch.lists[i];
    list.query = place.first_query + lists.first_query() + i;
    list.query_id = lists.query_ids().empty() ? list.query : lists.query_ids(i);
    if (!lists.query_string_ids().empty()) list.query_string_id = lists.query_string_ids(i);
    if (strings.empty()) {
      list.ids = SpanOf(lists.ids()).subspan(start, size);
    } else {
      list.string_ids = strings.subspan(start, size);
    }
    if (!lists.distances().empty()) {
      list.distances = SpanOf(lists.distances()).subspan(start, size);
    }
    if (!lists.totals().empty()) list.total = lists.totals(i);
    list.continues = lists.continues() && i == count - 1;
    start += size;
  }
  return batch;
}

absl::StatusOr<CountBatch> DecodeCounts(const v1::TaggedAnswer& answer, const Place& place) {
  const v1::NeighborCounts& counts = answer.radius().counts();
  if (!Parallel(counts.query_ids(), counts.totals_size()) ||
      !Parallel(counts.query_string_ids(), counts.totals_size())) {
    return Malformed();
  }
  CountBatch batch = {.info = place.info, .query_string_ids = StringsOf(counts.query_string_ids())};
  batch.counts.reserve(counts.totals_size());
  for (int i = 0; i < counts.totals_size(); ++i) {
    const int64_t query = place.first_query + counts.first_query() + i;
    batch.counts.push_back({.query = query,
                            .query_id = counts.query_ids().empty() ? query : counts.query_ids(i),
                            .count = counts.totals(i)});
  }
  return batch;
}

absl::StatusOr<MatrixBlock> DecodeMatrix(const v1::TaggedAnswer& answer, const Place& place) {
  const v1::MatrixResponse& block = answer.matrix();
  MatrixBlock decoded = {.info = place.info,
                         .columns = place.paired ? 1 : place.info.data_count,
                         .first_row = place.first_query + block.first_row(),
                         .first_column = block.first_column(),
                         .entries = SpanOf(block.float32()),
                         .row_ids = SpanOf(block.row_ids()),
                         .row_string_ids = StringsOf(block.row_string_ids())};
  if (block.result_type() == v1::DATA_TYPE_FLOAT64) decoded.entries = SpanOf(block.float64());
  // Every request's reply names the columns; the caller hears them once.
  if (place.first_query == 0 || place.paired) {
    decoded.column_ids = SpanOf(block.column_ids());
    decoded.column_string_ids = StringsOf(block.column_string_ids());
  }
  return decoded;
}

absl::StatusOr<ReducedBatch> DecodeReduced(const v1::ReducedQueries& reduced, bool of_sums,
                                           const Place& place) {
  const int count = reduced.counts_size();
  if (reduced.values_size() != count || !Parallel(reduced.ids(), count) ||
      !Parallel(reduced.query_ids(), count) || !Parallel(reduced.string_ids(), count) ||
      !Parallel(reduced.query_string_ids(), count)) {
    return Malformed();
  }
  ReducedBatch batch = {.info = place.info,
                        .queries = std::vector<ReducedQuery>(count),
                        .query_string_ids = StringsOf(reduced.query_string_ids()),
                        .string_ids = StringsOf(reduced.string_ids())};
  for (int i = 0; i < count; ++i) {
    ReducedQuery& each = batch.queries[i];
    each.query = place.first_query + reduced.first_query() + i;
    each.query_id = reduced.query_ids().empty() ? each.query : reduced.query_ids(i);
    each.count = reduced.counts(i);
    if (each.count > 0 || of_sums) each.value = reduced.values(i);
    if (each.count > 0 && !reduced.ids().empty()) each.id = reduced.ids(i);
  }
  return batch;
}

ReducedTotal DecodeTotal(const v1::ReducedTotal& total, const Place& place) {
  ReducedTotal decoded = {.info = place.info, .count = total.count()};
  if (total.has_value()) decoded.value = total.value();
  if (total.has_pair()) {
    const v1::ReducedTotal::Pair& pair = total.pair();
    const int64_t query = place.first_query + pair.query();
    decoded.pair = ReducedTotal::Pair{query, pair.has_query_id() ? pair.query_id() : query,
                                      pair.id(), pair.query_string_id(), pair.string_id()};
  }
  return decoded;
}

}  // namespace vernier::internal
