// Sums the distances of all pairs across two resident sets, and prints that and their energy
// distance, 2 E|x - y| - E|x - x'| - E|y - y'|, which is near 0 for samples of one distribution.
// The server stores no matrix, so the sets may have millions of points.
#include <iostream>
#include <string>

#include "client/client.h"
#include "example.h"

namespace {

absl::Status Compare(const vernier::Client& client, const Arguments& arguments) {
  const std::string& x = arguments[0];
  const std::string& y = arguments[1];
  const vernier::ReduceOptions sum = {.reduction = vernier::Reduction::kSum,
                                      .metric = {{.kind = vernier::MetricKind::kEuclidean}}};

  const auto across = client.Reduce(x, y, sum);
  if (!across.ok()) return across.status();
  if (across->count == 0) return absl::InvalidArgumentError("Both sets need points.");

  double energy = 2 * *across->value / across->count;
  for (const std::string& set : {x, y}) {
    const auto within = client.Reduce(set, vernier::Self{}, sum);
    if (!within.ok()) return within.status();
    energy -= *within->value / within->count;
  }

  std::cout << "pairs " << across->count << "\nsum " << *across->value << "\nenergy " << energy
            << '\n';
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) { return RunExample(argc, argv, {"SET", "OTHER_SET"}, Compare); }
