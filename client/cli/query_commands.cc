// knn, radius and matrix.
#include <array>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "client/cli/commands.h"
#include "client/cli/inputs.h"
#include "client/cli/output.h"
#include "client/cli/run_query.h"
#include "client/cli/sides.h"
#include "client/internal/status_macros.h"

namespace vernier::cli {
namespace {

constexpr Output::Field kTotal = {"total", "<i8"};

void WriteList(const NeighborList& list, Output& output) {
  const IdsView ids = list.ids.empty() ? IdsView(list.string_ids) : IdsView(list.ids);
  for (size_t rank = 0; rank < list.size(); ++rank) {
    output.PutId(list.query_id, list.query_string_id);
    output.PutId(ids, rank);
    if (!list.distances.empty()) output.Put(list.distances[rank]);
    if (list.total) output.Put(*list.total);
  }
}

absl::Status WriteLists(Stream<NeighborBatch> stream, bool distances, bool totals,
                        const Sides& sides, Output& output) {
  std::vector fields = {QueryField(sides), PointField(sides)};
  if (distances) fields.push_back(kDistance);
  if (totals) fields.push_back(kTotal);
  output.StartRecords(fields);
  return Drain(std::move(stream), output, [&](const NeighborBatch& batch) {
    for (const NeighborList& list : batch.lists) WriteList(list, output);
    return ShareOf(batch.lists.empty() ? 0 : batch.lists.back().query, batch.info.query_count);
  });
}

absl::Status WriteCounts(Stream<CountBatch> stream, const Sides& sides, Output& output) {
  output.StartRecords(std::array{QueryField(sides), kCount});
  return Drain(std::move(stream), output, [&](const CountBatch& batch) {
    for (size_t i = 0; i < batch.counts.size(); ++i) {
      output.PutId(batch.counts[i].query_id, TextAt(batch.query_string_ids, i));
      output.Put(batch.counts[i].count);
    }
    return ShareOf(batch.counts.empty() ? 0 : batch.counts.back().query, batch.info.query_count);
  });
}

absl::Status WriteIds(const absl::StatusOr<IdList>& ids, const Sides& sides, Output& output) {
  VERNIER_RETURN_IF_ERROR(ids.status());
  output.StartRecords(std::array{PointField(sides)});
  const IdsView all = *ids;
  for (int64_t i = 0; i < all.size(); ++i) output.PutId(all, i);
  return absl::OkStatus();
}

absl::Status WriteMatrix(Stream<MatrixBlock> stream, Output& output) {
  bool started = false;
  return Drain(std::move(stream), output, [&](const MatrixBlock& block) {
    const int64_t rows = block.info.query_count;
    const auto write = [&]<typename T>(std::span<const T> entries) {
      if (!std::exchange(started, true)) {
        output.StartMatrix(sizeof(T) == 4 ? "<f4" : "<f8", rows, block.columns);
      }
      for (const T entry : entries) output.Put(entry);
    };
    std::visit(write, block.entries);
    return ShareOf(block.first_row, rows);
  });
}

}  // namespace

absl::Status Knn(const Client& client, const Arguments& arguments) {
  NearestOptions options = {.k = arguments.k};
  VERNIER_ASSIGN_OR_RETURN(options.max_distance,
                           ParseReal("--max-distance", arguments.max_distance));
  return RunQuery(client, arguments, [&](const Sides& sides, Output& output) {
    sides.Complete(options);
    return WriteLists(client.Nearest(sides.data(), sides.queries(), options), /*distances=*/true,
                      /*totals=*/false, sides, output);
  });
}

absl::Status Radius(const Client& client, const Arguments& arguments) {
  if (arguments.radius.empty() && arguments.radii.empty()) {
    return absl::InvalidArgumentError("give a radius with -r, or one for each query with --radii");
  }
  VERNIER_ASSIGN_OR_RETURN(const std::vector<double> radii, ParseReals("--radii", arguments.radii));
  RadiusOptions options = {
      .radii = radii, .limit = arguments.limit, .distances = !arguments.no_distances};
  VERNIER_ASSIGN_OR_RETURN(options.radius, ParseReal("-r", arguments.radius));
  return RunQuery(client, arguments, [&](const Sides& sides, Output& output) {
    sides.Complete(options);
    if (arguments.count) {
      return WriteCounts(client.RadiusCounts(sides.data(), sides.queries(), options), sides,
                         output);
    }
    if (arguments.any_query) {
      return WriteIds(client.RadiusUnion(sides.data(), sides.queries(), options), sides, output);
    }
    return WriteLists(client.Radius(sides.data(), sides.queries(), options), options.distances,
                      options.limit.has_value(), sides, output);
  });
}

absl::Status Matrix(const Client& client, const Arguments& arguments) {
  return RunQuery(client, arguments, [&](const Sides& sides, Output& output) {
    MatrixOptions options = {
        .type = TypeOf(arguments), .paired = arguments.paired, .similarity = arguments.similarity};
    sides.Complete(options);
    return WriteMatrix(client.Matrix(sides.data(), sides.queries(), options), output);
  });
}

}  // namespace vernier::cli
