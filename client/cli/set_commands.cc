// load, list, describe and drop.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/cli/commands.h"
#include "client/cli/inputs.h"
#include "client/cli/output.h"
#include "client/cli/undo.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::cli {
namespace {

std::string ListMetrics(const Schema& schema) {
  return internal::Join(schema.metrics, " ", [](const Metric& metric) { return NameOf(metric); });
}

// A line for each fitted metric, in the form that its flag reads.
std::string ListParameters(const Schema& schema) {
  std::string text;
  for (const Metric& metric : schema.metrics) {
    if (!IsFitted(metric.kind)) continue;
    const bool square = metric.kind == MetricKind::kMahalanobis;
    const std::vector<double>& values = square ? metric.inverse_covariance : metric.variances;
    absl::StrAppendFormat(
        &text, "%s: %s\n", square ? "inverse covariance" : "variances",
        metric.estimate ? "to be estimated" : internal::Join(values, ",", internal::FormatNumber));
  }
  return text;
}

// A fitted metric that was given no parameters means the set's own, or else an estimate.
std::vector<Metric> WithParameters(std::vector<Metric> metrics, const Schema& existing) {
  AskForEstimates(metrics);
  for (Metric& metric : metrics) {
    const auto stored = std::ranges::find(existing.metrics, metric.kind, &Metric::kind);
    if (metric.estimate && stored != existing.metrics.end()) metric = *stored;
  }
  return metrics;
}

std::string ListBox(const Schema& schema) {
  return schema.box.empty() ? "none" : internal::Join(schema.box, ",", internal::FormatNumber);
}

std::string Summarize(const Schema& schema) {
  return absl::StrFormat("%d-D %s, %s%s", schema.dimension, NameOf(schema.type),
                         ListMetrics(schema), schema.box.empty() ? "" : ", box " + ListBox(schema));
}

std::string CsvCell(const std::string& text) {
  if (text.find_first_of(",\"") == std::string::npos) return text;
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

struct Upload {
  Schema schema;
  std::vector<Points> files;
};

// Reads the files. The schema is what the flags say, and otherwise what the set or the files do.
absl::StatusOr<Upload> PrepareUpload(const Arguments& arguments,
                                     const std::optional<SetInfo>& existing) {
  Upload upload = {.schema = existing ? existing->schema
                                      : Schema{.type = DataType::kFloat32, .metrics = {Metric{}}}};
  Schema& schema = upload.schema;
  VERNIER_ASSIGN_OR_RETURN(const std::vector<Metric> metrics, MetricsOf(arguments));
  if (!metrics.empty()) schema.metrics = WithParameters(metrics, schema);
  if (arguments.replace) schema.dimension = 0;

  for (const std::string& path : arguments.files) {
    VERNIER_ASSIGN_OR_RETURN(const Points points,
                             ReadInput(path, arguments.read, schema, arguments));
    schema.dimension = points.dimension();
    if (!existing && StorageFor(points.type()) == DataType::kFloat64) {
      schema.type = DataType::kFloat64;
    }
    upload.files.push_back(points);
  }
  schema.type = TypeOf(arguments).value_or(schema.type);
  if (!arguments.box.empty()) {
    VERNIER_ASSIGN_OR_RETURN(schema.box, BoxOf(arguments, schema.dimension));
  }
  return upload;
}

absl::Status CheckSchema(const SetInfo& set, const Schema& wanted) {
  if (wanted == set.schema) return absl::OkStatus();
  const std::string is = Summarize(set.schema);
  const std::string becomes = Summarize(wanted);
  return absl::FailedPreconditionError(absl::StrFormat(
      "the set %1$s is %2$s, and cannot become %3$s: `vernier drop %1$s` and load it again",
      set.name, is, becomes == is ? "the same with other parameters" : becomes));
}

// Another load may have created the set while this one read its files.
absl::Status CreateOrJoin(const Client& client, const Arguments& arguments, Schema schema,
                          Undo& creation) {
  const std::string name = SetName(arguments);
  absl::Status created = CreateProvisionally(client, arguments, name, schema, creation);
  if (!absl::IsAlreadyExists(created) || !(arguments.append || arguments.replace)) return created;
  VERNIER_ASSIGN_OR_RETURN(const SetInfo set, client.GetSet(name));
  schema.type = TypeOf(arguments).value_or(set.schema.type);
  schema.metrics = WithParameters(schema.metrics, set.schema);
  return CheckSchema(set, schema);
}

}  // namespace

absl::Status Load(const Client& client, const Arguments& arguments) {
  const std::string name = SetName(arguments);
  VERNIER_ASSIGN_OR_RETURN(const std::optional<SetInfo> existing, FindSet(client, name));
  if (existing && !arguments.append && !arguments.replace) {
    return absl::AlreadyExistsError(
        absl::StrFormat("the set %s exists: add --append or --replace", name));
  }
  VERNIER_ASSIGN_OR_RETURN(const Upload upload, PrepareUpload(arguments, existing));
  if (existing) VERNIER_RETURN_IF_ERROR(CheckSchema(*existing, upload.schema));

  Undo creation;
  if (!existing) VERNIER_RETURN_IF_ERROR(CreateOrJoin(client, arguments, upload.schema, creation));
  const std::vector<PointsView> parts(upload.files.begin(), upload.files.end());
  VERNIER_ASSIGN_OR_RETURN(const WriteResult written,
                           client.Write(name, parts, {.replace = arguments.replace}));
  creation.Dismiss();

  int64_t rows = 0;
  for (const PointsView& part : parts) rows += part.rows();
  Note(arguments, absl::StrFormat("loaded %d point%s into %s (%s), with ids from %d", rows,
                                  rows == 1 ? "" : "s", name, Summarize(written.set.schema),
                                  written.first_id));
  return absl::OkStatus();
}

absl::Status List(const Client& client, const Arguments& /*arguments*/) {
  VERNIER_ASSIGN_OR_RETURN(const std::vector<SetInfo> sets, client.ListSets());
  std::string text = "name,points,dimension,dtype,metrics\n";
  for (const SetInfo& set : sets) {
    absl::StrAppendFormat(&text, "%s,%d,%d,%s,%s\n", CsvCell(set.name), set.point_count,
                          set.schema.dimension, NameOf(set.schema.type), ListMetrics(set.schema));
  }
  return Print(text);
}

absl::Status Describe(const Client& client, const Arguments& arguments) {
  VERNIER_ASSIGN_OR_RETURN(const SetInfo set, client.GetSet(SetName(arguments)));
  return Print(absl::StrFormat(
      "name: %s\npoints: %d\ndimension: %d\ndtype: %s\nmetrics: %s\n%sbox: %s\nversion: %d\n"
      "device bytes: %d\n",
      set.name, set.point_count, set.schema.dimension, NameOf(set.schema.type),
      ListMetrics(set.schema), ListParameters(set.schema), ListBox(set.schema), set.version,
      set.device_bytes));
}

absl::Status Drop(const Client& client, const Arguments& arguments) {
  return client.DeleteSet(SetName(arguments));
}

}  // namespace vernier::cli
