// Clusters a resident set by Lloyd's algorithm, from K evenly spaced rows, and prints the centres.
// Each round sends only the centres. They are the data of the search, and the set is its queries.
#include <cstdint>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "client/client.h"
#include "example.h"

namespace {

constexpr int kMaxRounds = 300;

// All of a set, in id order.
absl::StatusOr<vernier::Points> Download(const vernier::Client& client, const std::string& set) {
  std::vector<double> values;
  int64_t dimension = 0;
  for (const auto& piece : client.ReadPoints(set)) {
    if (!piece.ok()) return piece.status();
    const std::vector<double> more = vernier::ToFloat64(piece->points);
    values.insert(values.end(), more.begin(), more.end());
    dimension = piece->set.schema.dimension;
  }
  return vernier::Points(std::move(values), dimension);
}

// Moves each centre to the mean of the points that are nearest to it, if there are any.
std::vector<double> Recentre(std::vector<double> centres, vernier::PointsView points,
                             const vernier::NeighborTable& nearest) {
  const int64_t dimension = points.dimension();
  std::vector<int64_t> members(centres.size() / dimension);
  for (int64_t row = 0; row < points.rows(); ++row) {
    const int64_t centre = nearest[row].ids[0];
    const int64_t count = ++members[centre];
    for (int64_t axis = 0; axis < dimension; ++axis) {
      double& mean = centres[centre * dimension + axis];
      mean = count == 1 ? points.At(row, axis) : mean + (points.At(row, axis) - mean) / count;
    }
  }
  return centres;
}

absl::Status Cluster(const vernier::Client& client, const Arguments& arguments) {
  const std::string& set = arguments[0];
  const absl::StatusOr<vernier::Points> points = Download(client, set);
  if (!points.ok()) return points.status();
  const int64_t dimension = points->dimension();
  const int64_t k = Parse<int64_t>(arguments[1]).value_or(0);
  if (k < 1 || k > points->rows()) {
    return absl::InvalidArgumentError("K must be from 1 to the number of points.");
  }

  std::vector<double> centres(k * dimension);
  for (int64_t i = 0; i < k * dimension; ++i) {
    centres[i] = points->At(i / dimension * points->rows() / k, i % dimension);
  }

  // The search is exact and repeatable, so the centres come to rest bit for bit.
  std::vector<double> previous;
  for (int round = 0; round < kMaxRounds && centres != previous; ++round) {
    const auto nearest =
        client.NearestTable(vernier::PointsView(centres, dimension), set,
                            {.k = 1, .metric = {{.kind = vernier::MetricKind::kEuclidean}}});
    if (!nearest.ok()) return nearest.status();
    if (nearest->size() != points->rows()) return absl::AbortedError("The set has changed.");
    previous = std::exchange(centres, Recentre(centres, *points, *nearest));
  }

  for (int64_t i = 0; i < k * dimension; ++i) {
    std::cout << centres[i] << ((i + 1) % dimension == 0 ? '\n' : ' ');
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) { return RunExample(argc, argv, {"SET", "K"}, Cluster); }
