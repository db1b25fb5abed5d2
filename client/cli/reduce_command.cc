// reduce.
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/inputs.h"
#include "client/cli/run_query.h"

namespace vernier::cli {
namespace {

// Writes a row for each value. So a mean, a minimum or a maximum of nothing has no row.
class ValueWriter {
 public:
  ValueWriter(const Arguments& arguments, Reduction reduction, const Sides& sides, Output& output)
      : extreme_(reduction == Reduction::kMin || reduction == Reduction::kMax),
        with_query_(extreme_ || arguments.per_query),
        output_(output) {
    std::vector<Output::Field> fields;
    if (with_query_) fields.push_back(QueryField(sides));
    if (extreme_) fields.push_back(PointField(sides));
    fields.push_back(extreme_ ? kDistance : Output::Field{arguments.op, "<f8"});
    output.StartRecords(fields);
  }

  void Write(const ReducedTotal::Pair& pair, std::optional<double> value) const {
    if (!value) return;
    if (with_query_) output_.PutId(pair.query_id, pair.query_string_id);
    if (extreme_) output_.PutId(pair.id, pair.string_id);
    output_.Put(*value);
  }

  // Gives the share of the queries that is written.
  double Write(const ReducedBatch& batch) const {
    for (size_t i = 0; i < batch.queries.size(); ++i) {
      const ReducedQuery& each = batch.queries[i];
      Write({.query_id = each.query_id,
             .id = each.id.value_or(0),
             .query_string_id = std::string(TextAt(batch.query_string_ids, i)),
             .string_id = std::string(TextAt(batch.string_ids, i))},
            each.value);
    }
    return ShareOf(batch.queries.empty() ? 0 : batch.queries.back().query, batch.info.query_count);
  }

 private:
  bool extreme_;
  bool with_query_;
  Output& output_;
};

absl::Status Fold(const Client& client, const Arguments& arguments) {
  if (!arguments.radii.empty()) return absl::InvalidArgumentError("--radii needs --op count");
  const std::map<std::string, Reduction> reductions = {{"sum", Reduction::kSum},
                                                       {"mean", Reduction::kMean},
                                                       {"min", Reduction::kMin},
                                                       {"max", Reduction::kMax}};
  return RunQuery(client, arguments, [&](const Sides& sides, Output& output) -> absl::Status {
    ReduceOptions options = {.reduction = reductions.at(arguments.op), .k = arguments.nearest};
    sides.Complete(options);
    const ValueWriter writer(arguments, options.reduction, sides, output);
    if (arguments.per_query) {
      return Drain(client.ReducePerQuery(sides.data(), sides.queries(), options), output,
                   [&](const ReducedBatch& batch) { return writer.Write(batch); });
    }
    VERNIER_ASSIGN_OR_RETURN(const ReducedTotal total,
                             client.Reduce(sides.data(), sides.queries(), options));
    writer.Write(total.pair.value_or(ReducedTotal::Pair()), total.value);
    return absl::OkStatus();
  });
}

absl::Status CountPairs(const Client& client, const Arguments& arguments) {
  if (arguments.radii.empty()) return absl::InvalidArgumentError("--op count needs --radii");
  PairCountOptions options;
  VERNIER_ASSIGN_OR_RETURN(options.radii, ParseReals("--radii", arguments.radii));
  return RunQuery(client, arguments, [&](const Sides& sides, Output& output) -> absl::Status {
    sides.Complete(options);
    VERNIER_ASSIGN_OR_RETURN(const std::vector<int64_t> counts,
                             client.PairCounts(sides.data(), sides.queries(), options));
    output.StartRecords(std::array{Output::Field{"radius", "<f8"}, kCount});
    for (size_t i = 0; i < counts.size(); ++i) {
      output.Put(options.radii[i]);
      output.Put(counts[i]);
    }
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status Reduce(const Client& client, const Arguments& arguments) {
  return arguments.op == "count" ? CountPairs(client, arguments) : Fold(client, arguments);
}

}  // namespace vernier::cli
