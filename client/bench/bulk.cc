// The scenarios that move many bytes in one call.
#include <cmath>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "client/bench/scenarios.h"
#include "client/internal/status_macros.h"

namespace vernier::bench {
namespace {

// Times a matrix into the same memory, and checks some of its rows. Gives the median milliseconds.
template <typename T>
absl::StatusOr<double> TimeMatrix(Bench& bench, const Subject& set, const Side& queries,
                                  PointsView rows, const MatrixOptions& options, double seconds,
                                  Result& result) {
  const Client client = bench.Connect();
  const int64_t columns = set.points->rows();
  std::vector<T> matrix(rows.rows() * columns);
  const auto fetch = [&] {
    return client.MatrixInto(set.name, queries, std::span(matrix), options).status();
  };
  VERNIER_ASSIGN_OR_RETURN(const Step step, bench.Repeat(fetch, seconds));
  AddStep(result, "repeated", step);

  const auto check = [&](int64_t row) -> absl::Status {
    VERNIER_ASSIGN_OR_RETURN(const Truth truth, Truth::Find(client, set, rows.Slice(row, 1),
                                                            options.metric.value_or(set.metric)));
    for (int64_t column = 0; column < columns; ++column) {
      const double distance = truth.distances()[column];
      VERNIER_RETURN_IF_ERROR(CheckNear("an entry", matrix[row * columns + column],
                                        options.similarity ? 1 / (1 + distance) : distance,
                                        sizeof(T) == sizeof(float) ? 3e-6 : 1e-10));
    }
    return absl::OkStatus();
  };
  VERNIER_RETURN_IF_ERROR(bench.CheckSome(rows.rows(), check, result));
  return step.latency_ms().p50();
}

}  // namespace

absl::Status Upload(Bench& bench, Result& result) {
  Shape shape = kD768;
  shape.rows = bench.Shrunk(shape.rows);
  VERNIER_ASSIGN_OR_RETURN(const Bench::Loaded loaded, bench.LoadSet(shape));
  const Points& points = *loaded.set.points;
  SetValue(result, static_cast<double>(points.bytes().size()) / loaded.seconds / 1e9, "GB/s");
  (*result.mutable_figures())["seconds"] = loaded.seconds;

  const auto check = [&](int64_t row) -> absl::Status {
    const PointsView query = points.Slice(row, 1);
    VERNIER_ASSIGN_OR_RETURN(const NeighborTable table,
                             bench.client().NearestTable(loaded.set.name, query, {.k = 10}));
    VERNIER_ASSIGN_OR_RETURN(const Truth truth, Truth::Find(bench.client(), loaded.set, query, {}));
    return truth.CheckList(table[0], 10);
  };
  return bench.CheckSome(shape.rows, check, result);
}

absl::Status RadiusLists(Bench& bench, Result& result) {
  Shape shape = kD3;
  shape.rows = bench.Shrunk(shape.rows);
  VERNIER_ASSIGN_OR_RETURN(const Bench::Loaded loaded, bench.LoadSet(shape));
  const Points queries = bench.Queries(shape, bench.Shrunk(300'000));
  // About 32 hits each.
  const double radius = 0.00799 * std::cbrt(static_cast<double>(kD3.rows) / shape.rows);

  const Client client = bench.Connect();
  NeighborTable table;
  const auto fetch = [&]() -> absl::Status {
    VERNIER_ASSIGN_OR_RETURN(
        table, client.RadiusTable(loaded.set.name, queries, {.radius = radius}, std::move(table)));
    return absl::OkStatus();
  };
  VERNIER_ASSIGN_OR_RETURN(const Step step, bench.Repeat(fetch, 1));
  SetValue(result, AddStep(result, "repeated", step).latency_ms().p50(), "ms at the median");

  const auto check = [&](int64_t query) -> absl::Status {
    VERNIER_ASSIGN_OR_RETURN(const Truth truth,
                             Truth::Find(client, loaded.set, queries.Slice(query, 1), {}));
    return truth.CheckList(table[query], std::numeric_limits<int64_t>::max(), radius);
  };
  return bench.CheckSome(queries.rows(), check, result);
}

absl::Status MatrixRate(Bench& bench, Result& result) {
  const Shape shape = {Distribution::kNormal, bench.Shrunk(16'384), 128};
  VERNIER_ASSIGN_OR_RETURN(const Bench::Loaded loaded, bench.LoadSet(shape));
  const Points queries = bench.Queries(shape, shape.rows);
  VERNIER_ASSIGN_OR_RETURN(const double milliseconds,
                           TimeMatrix<float>(bench, loaded.set, queries, queries, {}, 1, result));
  const auto bytes = static_cast<double>(shape.rows * shape.rows * sizeof(float));
  SetValue(result, bytes / milliseconds / 1e6, "GB/s");
  return absl::OkStatus();
}

// Of 943 viewers over 1,682 films.
absl::Status Similarities(Bench& bench, MetricKind metric, DataType type, Result& result) {
  VERNIER_ASSIGN_OR_RETURN(const Bench::Loaded loaded,
                           bench.LoadSet({Distribution::kRatings, bench.Shrunk(943), 1682, type}));
  const auto time = type == DataType::kFloat32 ? TimeMatrix<float> : TimeMatrix<double>;
  VERNIER_ASSIGN_OR_RETURN(const double milliseconds,
                           time(bench, loaded.set, Self{}, *loaded.set.points,
                                {.metric = Metric{metric}, .similarity = true}, 0.15, result));
  SetValue(result, milliseconds, "ms at the median");
  return absl::OkStatus();
}

}  // namespace vernier::bench
