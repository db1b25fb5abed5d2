// list, describe and stats.
#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/inputs.h"
#include "client/cli/json.h"
#include "client/cli/output.h"
#include "client/cli/terminal.h"
#include "client/internal/status_macros.h"

namespace vernier::cli {
namespace {

absl::Status Show(const Summary& summary, const Arguments& arguments) {
  return Print(arguments.json ? summary.ToJson() : summary.ToLines());
}

}  // namespace

absl::Status List(const Client& client, const Arguments& arguments) {
  VERNIER_ASSIGN_OR_RETURN(const std::vector<SetInfo> sets, client.ListSets());
  Output output(arguments);
  VERNIER_RETURN_IF_ERROR(output.Open());
  constexpr std::array<Output::Field, 5> kFields = {
      {{"name"}, {"points"}, {"dimension"}, {"dtype"}, {"metrics"}}};
  output.StartRecords(kFields);
  for (const SetInfo& set : sets) {
    output.PutText(set.name);
    if (set.status.ok()) {
      output.Put(set.point_count);
      output.Put(set.schema.dimension);
      output.PutText(NameOf(set.schema.type));
      output.PutTexts(MetricNames(set.schema), " ");
    } else {
      for (size_t i = 1; i < kFields.size(); ++i) output.PutNothing();
      Note(arguments, absl::StrFormat("%s: %s", set.name, set.status.message()));
    }
  }
  return output.Finish();
}

absl::Status Describe(const Client& client, const Arguments& arguments) {
  VERNIER_ASSIGN_OR_RETURN(const SetInfo set, client.GetSet(SetName(arguments)));
  const Schema& schema = set.schema;
  Summary summary;
  summary.Add("name", set.name).Add("points", set.point_count).Add("dimension", schema.dimension);
  summary.Add("dtype", NameOf(schema.type)).Add("metrics", MetricNames(schema));
  for (const Metric& metric : schema.metrics) {  // In the form that their flags read.
    if (metric.kind == MetricKind::kStandardizedEuclidean) {
      summary.Add("variances", metric.variances);
    } else if (metric.kind == MetricKind::kMahalanobis) {
      summary.Add("inverse covariance", metric.inverse_covariance);
    }
  }
  summary.Add("box", schema.box).Add("version", set.version).Add("device bytes", set.device_bytes);
  summary.Add("ids", schema.id_type == IdType::kString ? "string" : "int64");
  return Show(summary.AddYesOrNo("ephemeral", schema.ephemeral), arguments);
}

absl::Status Stats(const Client& client, const Arguments& arguments) {
  VERNIER_ASSIGN_OR_RETURN(const ServerStats stats, client.GetStats());
  Summary summary;
  summary.Add("device", stats.device).Add("launches", stats.launches).Add("queries", stats.queries);
  summary.Add("batch sizes",
              std::vector<double>(stats.batch_sizes.begin(), stats.batch_sizes.end()));
  summary.AddReal("busy seconds", absl::ToDoubleSeconds(stats.busy));
  return Show(summary.Add("refused", stats.refused).Add("waiting", stats.waiting), arguments);
}

}  // namespace vernier::cli
