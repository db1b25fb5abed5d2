// Sets up, times and checks workloads, with their inputs and outputs on the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/options.h"
#include "kernels/points.h"
#include "kernels/query.h"
#include "kernels/search.h"
#include "kernels/segment.h"
#include "tests/benchmarks/check.h"
#include "tests/benchmarks/timing.h"
#include "tests/benchmarks/workload.h"
#include "tests/support/point_set.h"

namespace vernier::benchmarks {

// Takes "cpu", "cuda" or "auto", and names the device on standard error. Throws if it has none.
kernels::Backend ChooseBackend(const std::string& name);

struct Measurement {
  double figure = 0;
  std::string note;  // For people.
  double hits = 0;   // Of a search: the mean number in a list, or else in a count.
};

// Keeps the last workload's points and index, in case the next one shares them.
class Workbench {
 public:
  Workbench(kernels::Backend backend, uint64_t seed) : backend_(backend), seed_(seed) {}

  // Throws if the device fails or the answer is wrong.
  Measurement Measure(const Workload& workload, Care care = Care::kThorough);

 private:
  // Points on the host, and their copy on the device.
  struct Mirror {
    Mirror(kernels::Device& device, test::PointSet points);
    kernels::PointsView OnDevice() const;

    test::PointSet host;
    kernels::Array<std::byte> values;
  };

  // Makes the device and the points those of `workload`, and drops an index that does not suit it.
  void SwitchTo(const Workload& workload);
  Mirror DrawQueries() const;
  kernels::Array<std::byte> CopyPoints() const;  // For a segment to consume.
  void Index(kernels::Array<std::byte> values);
  void EnsureIndexed();
  void DrawLiveRows();
  Problem ProblemOf(kernels::PointsView queries) const;
  double Time(absl::FunctionRef<void()> call, absl::FunctionRef<void()> reset = [] {}) const;

  kernels::SetAnswers Search(kernels::PointsView queries, kernels::Goal goal,
                             std::span<const kernels::Reach> reaches) const;
  std::vector<kernels::Reach> Reaches(const Mirror& queries) const;
  void Check(const Mirror& queries, std::span<const kernels::Reach> reaches,
             const kernels::SetAnswers& answers) const;
  void CheckIndex() const;

  kernels::ReduceResult Reduce(kernels::Reduction reduction, kernels::PointsView queries) const;
  // The total of the first `count` queries, from sums of their own that the oracle has sampled.
  double CheckedTotal(const Mirror& queries, int64_t count) const;

  Measurement MeasureSearch();
  Measurement MeasureBuild();
  Measurement MeasureSelfJoin();
  Measurement MeasureMatrix();
  Measurement MeasureSums();
  Measurement MeasureTotal();
  Measurement MeasureFarthest();
  Measurement MeasureBytes();

  kernels::Backend backend_;
  uint64_t seed_;
  Workload workload_;
  Care care_ = Care::kThorough;
  std::unique_ptr<kernels::Device> device_;
  std::optional<Mirror> points_;
  kernels::LiveSegment set_;
};

}  // namespace vernier::benchmarks
