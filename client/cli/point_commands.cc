// get and remove.
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/id_flags.h"
#include "client/cli/inputs.h"
#include "client/cli/json.h"
#include "client/cli/output.h"
#include "client/cli/run_query.h"
#include "client/cli/terminal.h"
#include "client/internal/status_macros.h"

namespace vernier::cli {
namespace {

// ID... or --ids, if there is either.
absl::StatusOr<std::optional<IdList>> ChosenIds(const Arguments& arguments, IdType type) {
  if (!arguments.ids.empty()) return ParseIds(arguments, "--ids", arguments.ids, type);
  if (!arguments.id_words.empty()) return ToIds("ID", arguments.id_words, type);
  return std::nullopt;
}

void StartPoints(const StoredPoints& first, const Arguments& arguments, Output& output) {
  const Schema& schema = first.set.schema;
  if (output.is_npy()) {
    output.StartMatrix(schema.type == DataType::kFloat32 ? "<f4" : "<f8", first.row_count,
                       schema.dimension);
    return;
  }
  std::vector<Output::Field> fields = {IdField("id", schema.id_type),
                                       {.name = "x", .length = schema.dimension}};
  if (arguments.with_labels) fields.push_back({.name = "labels"});
  output.StartRecords(fields);
}

void WriteRow(const StoredPoints& piece, int64_t row, const Arguments& arguments, Output& output) {
  if (!output.is_npy()) output.PutId(piece.ids, row);
  const Points& points = piece.points;
  for (int64_t axis = 0; axis < points.dimension(); ++axis) {
    // In text a float32 has the digits of its exact value, which is how `load` reads text.
    if (output.is_npy() && points.type() == DataType::kFloat32) {
      output.Put(static_cast<float>(points.At(row, axis)));
    } else {
      output.Put(points.At(row, axis));
    }
  }
  if (arguments.with_labels) {
    output.PutTexts(piece.labels[row],
                    arguments.label_separator.empty() ? "|" : arguments.label_separator);
  }
}

}  // namespace

absl::Status Get(const Client& client, const Arguments& arguments) {
  Output output(arguments);
  VERNIER_RETURN_IF_ERROR(output.Open());
  if (output.is_npy() && arguments.with_labels) {
    return absl::InvalidArgumentError(
        "an array holds only the values: write labels to a .csv or .json");
  }
  VERNIER_ASSIGN_OR_RETURN(const SetInfo set, client.GetSet(SetName(arguments)));
  ReadPointsOptions options;
  VERNIER_ASSIGN_OR_RETURN(options.ids, ChosenIds(arguments, set.schema.id_type));
  VERNIER_ASSIGN_OR_RETURN(options.filter, FilterOf(arguments, set.schema.id_type));
  bool started = false;
  int64_t rows = 0;
  const auto write = [&](const StoredPoints& piece) {
    if (!std::exchange(started, true)) StartPoints(piece, arguments, output);
    for (int64_t row = 0; row < piece.points.rows(); ++row) WriteRow(piece, row, arguments, output);
    return ShareOf(rows += piece.points.rows(), piece.row_count);
  };
  VERNIER_RETURN_IF_ERROR(Drain(client.ReadPoints(set.name, options), output, write));
  return output.Finish();
}

absl::Status Remove(const Client& client, const Arguments& arguments) {
  VERNIER_ASSIGN_OR_RETURN(const SetInfo set, client.GetSet(SetName(arguments)));
  VERNIER_ASSIGN_OR_RETURN(const std::optional<IdList> ids,
                           ChosenIds(arguments, set.schema.id_type));
  if (!ids) return absl::InvalidArgumentError("name the points to remove, or give --ids");
  VERNIER_ASSIGN_OR_RETURN(
      const DeleteResult result,
      client.DeletePoints(set.name, *ids, {.request_id = arguments.request_id}));
  Note(arguments,
       absl::StrFormat("removed %d of %d from %s, which has %d left", result.deleted_count,
                       IdsView(*ids).size(), set.name, result.set.point_count));
  if (!arguments.json) return absl::OkStatus();
  return Print(Summary()
                   .Add("set", set.name)
                   .Add("removed", result.deleted_count)
                   .Add("points", result.set.point_count)
                   .Add("version", result.version)
                   .ToJson());
}

}  // namespace vernier::cli
