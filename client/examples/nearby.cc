// Uploads a point cloud, and prints "probe id distance" for each point within a radius of a probe.
// The files are of any format that Vernier reads: .xyz, .csv, .ply, .las, .npy and so on.
#include <iostream>

#include "client/client.h"
#include "client/io/read.h"
#include "example.h"

namespace {

constexpr const char* kSet = "example-cloud";

absl::Status Nearby(const vernier::Client& client, const Arguments& arguments) {
  const auto cloud = vernier::ReadPoints(arguments[0]);
  if (!cloud.ok()) return cloud.status();
  const auto probes = vernier::ReadPoints(arguments[1]);
  if (!probes.ok()) return probes.status();
  const auto radius = Parse<double>(arguments[2]);
  if (!radius) return absl::InvalidArgumentError("RADIUS must be a number.");

  client.DeleteSet(kSet).IgnoreError();  // An earlier run may have left it.
  const auto created =
      client.CreateSet(kSet, {.dimension = cloud->points.dimension(), .ephemeral = true});
  if (!created.ok()) return created.status();
  const auto written = client.Write(kSet, cloud->points);  // Row i gets the id i.
  if (!written.ok()) return written.status();

  // Batches come in the order of the probes. A failure is the last element of the range.
  for (const auto& batch : client.Radius(kSet, probes->points, {.radius = radius})) {
    if (!batch.ok()) return batch.status();
    for (const vernier::Neighbor& hit : *batch) {
      std::cout << hit.query << ' ' << hit.id << ' ' << hit.distance << '\n';
    }
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  return RunExample(argc, argv, {"CLOUD", "PROBES", "RADIUS"}, Nearby);
}
