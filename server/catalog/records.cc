#include "server/catalog/records.h"

#include <algorithm>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "kernels/metric/domain.h"
#include "kernels/metric/estimator.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

namespace format = storage::format;
using kernels::MetricKind;

constexpr std::pair<MetricKind, std::string_view> kKinds[] = {
    {MetricKind::kEuclidean, "euclidean"},
    {MetricKind::kSquaredEuclidean, "sqeuclidean"},
    {MetricKind::kCityblock, "cityblock"},
    {MetricKind::kChebyshev, "chebyshev"},
    {MetricKind::kMinkowski, "minkowski"},
    {MetricKind::kCosine, "cosine"},
    {MetricKind::kCorrelation, "correlation"},
    {MetricKind::kDot, "dot"},
    {MetricKind::kHaversine, "haversine"},
    {MetricKind::kSpearman, "spearman"},
    {MetricKind::kCanberra, "canberra"},
    {MetricKind::kBrayCurtis, "braycurtis"},
    {MetricKind::kJensenShannon, "jensenshannon"},
    {MetricKind::kHamming, "hamming"},
    {MetricKind::kJaccard, "jaccard"},
    {MetricKind::kDice, "dice"},
    {MetricKind::kStandardizedEuclidean, "seuclidean"},
    {MetricKind::kMahalanobis, "mahalanobis"},
};
using Kind = std::remove_cvref_t<decltype(kKinds[0])>;

void Encode(const Strings& column, int64_t first, int64_t count, format::Strings& out) {
  for (int64_t row = first; row < first + count; ++row) {
    *out.mutable_text() += column[row];
    out.add_sizes(column[row].size());
  }
}

absl::StatusOr<Strings> Decode(const format::Strings& record, int64_t rows) {
  Strings column;
  std::string_view text = record.text();
  for (int row = 0; row < record.sizes_size(); ++row) {
    if (row >= rows || record.sizes(row) > text.size()) return absl::DataLossError("cut strings");
    column.Set(row, text.substr(0, record.sizes(row)));
    text.remove_prefix(record.sizes(row));
  }
  return column;
}

absl::StatusOr<kernels::Metric> ParseMetric(const format::Metric& record, const Schema& schema) {
  const Kind* kind = std::ranges::find(kKinds, record.kind(), &Kind::second);
  if (kind == std::end(kKinds)) return absl::DataLossError("an unknown metric");
  kernels::Metric metric = {kind->first, record.p()};
  if (IsWhitened(metric.kind)) {
    VERNIER_RETURN_IF_ERROR(kernels::Estimator::Create(metric.kind, schema.dim).status());
    if (record.parameters().empty() && schema.box.empty()) return metric;
    const auto make = metric.kind == MetricKind::kMahalanobis
                          ? kernels::Whitening::FromInverseCovariance
                          : kernels::Whitening::FromVariances;
    VERNIER_ASSIGN_OR_RETURN(metric.whitening,
                             make({record.parameters().begin(), record.parameters().end()}));
  }
  VERNIER_RETURN_IF_ERROR(kernels::CheckSpace(metric, schema.dim, schema.box));
  return metric;
}

absl::Status ParseIds(const format::Rows& rows, Block& block) {
  constexpr int64_t kMaxId = std::numeric_limits<int64_t>::max();
  block.first_id = rows.first_id();
  block.ids.assign(rows.ids().begin(), rows.ids().end());
  const bool sound = block.ids.empty() ? !block.deletes && rows.first_id() >= 0 &&
                                             rows.count() <= kMaxId - rows.first_id()
                                       : std::ssize(block.ids) == rows.count() &&
                                             std::ranges::count(block.ids, kernels::kNoId) == 0;
  return sound ? absl::OkStatus() : absl::DataLossError("ids that do not fit their rows");
}

absl::Status ParseTags(const format::Rows& rows, const Schema& schema, Block& block) {
  VERNIER_ASSIGN_OR_RETURN(block.string_ids, Decode(rows.string_ids(), rows.count()));
  VERNIER_ASSIGN_OR_RETURN(block.labels, Decode(rows.labels(), rows.count()));
  for (int64_t row = 0; row < rows.count(); ++row) {
    const size_t size = block.string_ids[row].size();
    if ((size > 0) != schema.string_ids || size > kMaxStringIdBytes) {
      return absl::DataLossError("string ids that do not fit their rows");
    }
    if (!ForEachLabel(block.labels[row], [](std::string_view) {})) {
      return absl::DataLossError("a cut label");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteSchema(const Snapshot& set, storage::RecordWriter& writer) {
  format::Record record;
  format::Schema& schema = *record.mutable_schema();
  schema.set_name(set.schema->name);
  schema.set_dimension(set.schema->dim);
  schema.set_value_bytes(kernels::SizeOf(set.schema->type));
  schema.set_string_ids(set.schema->string_ids);
  schema.mutable_box()->Add(set.schema->box.begin(), set.schema->box.end());
  for (const kernels::Metric& metric : set.metrics()) {
    format::Metric& added = *schema.add_metrics();
    added.set_kind(std::string(std::ranges::find(kKinds, metric.kind, &Kind::first)->second));
    added.set_p(metric.p);
    if (metric.whitening == nullptr) continue;
    const std::span<const double> parameters = metric.whitening->parameters();
    added.mutable_parameters()->Add(parameters.begin(), parameters.end());
  }
  return writer.Add(record);
}

absl::Status WriteBlock(const Block& block, storage::RecordWriter& writer) {
  const int64_t row_bytes = block.values.Slice(0, 1).bytes() + 8;
  const int64_t step = std::max<int64_t>(kRecordBytes / row_bytes, 1);
  for (int64_t first = 0; first < block.rows(); first += step) {
    const int64_t count = std::min(step, block.rows() - first);
    format::Record record;
    format::Rows& rows = block.deletes ? *record.mutable_deleted() : *record.mutable_written();
    rows.set_count(count);
    if (block.ids.empty()) {
      rows.set_first_id(block.IdOf(first));
    } else {
      rows.mutable_ids()->Add(block.ids.begin() + first, block.ids.begin() + first + count);
    }
    if (block.string_ids.size() > 0 && !block.deletes) {
      Encode(block.string_ids, first, count, *rows.mutable_string_ids());
    }
    if (block.labels.size() > first) Encode(block.labels, first, count, *rows.mutable_labels());
    const kernels::PointsView values = block.values.Slice(first, count);
    VERNIER_RETURN_IF_ERROR(
        writer.Add(record, std::span(static_cast<const std::byte*>(values.data), values.bytes())));
  }
  return absl::OkStatus();
}

absl::Status WriteReceipts(const std::deque<Receipt>& receipts, storage::RecordWriter& writer) {
  if (receipts.empty()) return absl::OkStatus();
  format::Record record;
  for (const Receipt& receipt : receipts) {
    format::Receipt& added = *record.mutable_receipts()->add_receipts();
    added.set_request_id(receipt.request_id);
    added.set_fingerprint(receipt.fingerprint);
    added.set_version(receipt.version);
    added.set_result(receipt.result);
  }
  return writer.Add(record);
}

absl::StatusOr<Schema> ParseSchema(const format::Schema& record) {
  if (record.dimension() < 1 || record.dimension() > kernels::kMaxDimension ||
      (record.value_bytes() != 4 && record.value_bytes() != 8) || record.metrics().empty()) {
    return absl::DataLossError("an impossible schema");
  }
  Schema schema = {
      .name = record.name(),
      .dim = record.dimension(),
      .type = record.value_bytes() == 4 ? kernels::DataType::kFloat32 : kernels::DataType::kFloat64,
      .box = {record.box().begin(), record.box().end()},
      .string_ids = record.string_ids()};
  for (const format::Metric& metric : record.metrics()) {
    VERNIER_ASSIGN_OR_RETURN(kernels::Metric parsed, ParseMetric(metric, schema));
    schema.metrics.push_back(std::move(parsed));
  }
  return schema;
}

absl::StatusOr<Block> ParseBlock(const format::Record& record, std::span<const std::byte> values,
                                 const Snapshot& set) {
  const Schema& schema = *set.schema;
  const format::Rows& rows = record.has_deleted() ? record.deleted() : record.written();
  Block block = {.values = {.rows = rows.count()}, .deletes = record.has_deleted()};
  if (rows.count() < 1 || rows.count() > kRecordBytes) return absl::DataLossError("a bad count");
  VERNIER_RETURN_IF_ERROR(ParseIds(rows, block));
  if (block.deletes) return block;

  block.values = {values.data(), schema.type, rows.count(), schema.dim};
  if (block.values.bytes() != std::ssize(values)) {
    return absl::DataLossError("values that do not fit their rows");
  }
  VERNIER_RETURN_IF_ERROR(ParseTags(rows, schema, block));
  kernels::Defects defects;
  defects.Add(block.values);
  block.defects.assign(defects.rows().begin(), defects.rows().end());
  for (const kernels::Metric& metric : set.metrics()) {
    if (AwaitsEstimate(metric)) return absl::DataLossError("rows before their metric's estimate");
    VERNIER_RETURN_IF_ERROR(defects.Check(metric));
  }
  return block;
}

}  // namespace vernier::server
