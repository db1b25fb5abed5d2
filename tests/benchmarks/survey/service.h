// Times calls to a real vernier-server.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "kernels/options.h"
#include "kernels/row_mask.h"
#include "tests/benchmarks/check.h"
#include "tests/benchmarks/survey/cases.h"
#include "tests/benchmarks/timing.h"
#include "tests/client/files.h"
#include "tests/end_to_end/process.h"
#include "tests/support/point_set.h"

namespace vernier::benchmarks {

// The set that holds a scene's points. One in kLabelPeriod, from the first, has the label kLabel.
inline constexpr const char* kSet = "survey";
inline constexpr const char* kLabel = "some";
inline constexpr int64_t kLabelPeriod = 50;

// What a Call works with.
struct Scene {
  const std::string& address;
  const Client& client;
  const Client& pipelined;
  const test::Scratch& scratch;
  Schema schema;
  PointsView points;
  PointsView queries;
  std::vector<int64_t> labelled;
  kernels::Reach reach;  // A finite max_distance holds about the workload's hits.
  Problem problem;       // If the workload keeps a share of the points, those are the labelled.
};

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

inline void Require(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error(what);
}

inline double SizeOf(PointsView points) { return static_cast<double>(points.bytes().size()); }

// Keeps the last case's set, in case the next one shares it.
class Service {
 public:
  struct Timed {
    double ms;
    Bound bound;
  };

  Service(kernels::Backend backend, uint64_t seed);

  // Throws if the call fails or the answer is wrong.
  Timed Measure(const Workload& workload, const Call& call, Care care);

 private:
  void Load(const Workload& workload);
  double RadiusFor(int64_t hits, PointsView queries) const;

  kernels::Backend backend_;
  uint64_t seed_;
  test::Scratch scratch_;
  test::Process server_;
  std::string address_;
  Client client_;
  Client pipelined_;
  std::optional<Workload> loaded_;
  test::PointSet points_;
  Schema schema_;
  kernels::RowMask labelled_;
};

}  // namespace vernier::benchmarks
