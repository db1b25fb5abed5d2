// load and drop.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/connect.h"
#include "client/cli/folders.h"
#include "client/cli/inputs.h"
#include "client/cli/json.h"
#include "client/cli/output_file.h"
#include "client/cli/terminal.h"
#include "client/cli/undo.h"
#include "client/cli/upload.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::cli {
namespace {

// A fitted metric that was given no parameters means the set's own, or else an estimate.
std::vector<Metric> WithParameters(std::vector<Metric> metrics, const Schema& existing) {
  AskForEstimates(metrics);
  for (Metric& metric : metrics) {
    const auto stored = std::ranges::find(existing.metrics, metric.kind, &Metric::kind);
    if (metric.estimate && stored != existing.metrics.end()) metric = *stored;
  }
  return metrics;
}

std::string Summarize(const Schema& schema) {
  const std::string box = internal::Join(schema.box, ",", internal::FormatNumber);
  return absl::StrFormat("%d-D %s, %s%s%s%s", schema.dimension, NameOf(schema.type),
                         internal::Join(MetricNames(schema), " "),
                         box.empty() ? "" : ", box " + box,
                         schema.id_type == IdType::kString ? ", string ids" : "",
                         schema.ephemeral ? ", ephemeral" : "");
}

// Opens the files. The schema becomes what the flags say, and otherwise what the set or the files
// do.
absl::StatusOr<Upload> OpenFiles(const Arguments& arguments, const std::optional<SetInfo>& existing,
                                 Schema& schema) {
  VERNIER_ASSIGN_OR_RETURN(const std::vector<Metric> metrics, MetricsOf(arguments));
  if (!metrics.empty()) schema.metrics = WithParameters(metrics, schema);
  if (arguments.replace) schema.dimension = 0;
  std::optional<IdType> id_type;
  if (existing) id_type = existing->schema.id_type;
  if (id_type == IdType::kString && !ReadsIds(arguments)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the set %s has string ids: add --id-column", existing->name));
  }

  VERNIER_ASSIGN_OR_RETURN(const std::vector<std::string> paths, ExpandFolders(arguments));
  VERNIER_ASSIGN_OR_RETURN(Upload upload, Upload::Open(arguments, paths, schema, id_type));
  upload.Describe(schema);
  schema.type = TypeOf(arguments).value_or(existing ? existing->schema.type : schema.type);
  schema.ephemeral |= arguments.ephemeral;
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
  schema.ephemeral |= set.schema.ephemeral;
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
  Schema schema = existing ? existing->schema : Schema{.metrics = {Metric{}}};
  VERNIER_ASSIGN_OR_RETURN(Upload upload, OpenFiles(arguments, existing, schema));

  Undo creation;
  VERNIER_RETURN_IF_ERROR(existing ? CheckSchema(*existing, schema)
                                   : CreateOrJoin(client, arguments, schema, creation));
  VERNIER_ASSIGN_OR_RETURN(const WriteResult written, upload.WriteTo(client, name));
  creation.Dismiss();

  Note(arguments,
       absl::StrFormat("loaded %d point%s into %s (%s), %s", upload.rows(),
                       upload.rows() == 1 ? "" : "s", name, Summarize(written.set.schema),
                       ReadsIds(arguments)
                           ? absl::StrFormat("which now has %d", written.set.point_count)
                           : absl::StrFormat("with ids from %d", written.first_id)));
  if (!arguments.json) return absl::OkStatus();
  Summary summary;
  summary.Add("set", name).Add("loaded", upload.rows());
  if (!ReadsIds(arguments)) summary.Add("first id", written.first_id);
  return Print(
      summary.Add("points", written.set.point_count).Add("version", written.version).ToJson());
}

absl::Status Drop(const Client& client, const Arguments& arguments) {
  return client.DeleteSet(SetName(arguments));
}

}  // namespace vernier::cli
