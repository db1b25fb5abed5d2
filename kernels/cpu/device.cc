// Copies, and the steps that are too small for a file of their own.
#include "kernels/cpu/device.h"

#include <tbb/task_arena.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/launch.h"
#include "kernels/metric/rank.h"
#include "kernels/metric/rows.h"
#include "kernels/refine/copies.h"
#include "kernels/refine/merge.h"

namespace vernier::kernels {
void CpuDevice::CopyIn(void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); }

void CpuDevice::CopyAllOut(std::span<const Transfer> transfers) {
  for (const auto& [to, from, bytes] : transfers) {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
}

void CpuDevice::CopyWithin(void* to, const void* from, size_t bytes) {
  std::memcpy(to, from, bytes);
}

void CpuDevice::Clear(void* data, size_t bytes) { std::memset(data, 0, bytes); }

std::string CpuDevice::Describe() const {
  return absl::StrCat("CPU, ", tbb::this_task_arena::max_concurrency(), " threads, ", TargetName());
}

void CpuDevice::Prepare(PointsView points, const Formula& formula, double* out) {
  WithType(points.type, [&]<typename T>(T) { PrepareRows<T>(*this, points, formula, out); });
}

void CpuDevice::Rank(PointsView points, float* out) { RankRows(*this, points, out); }

void CpuDevice::Whiten(PointsView points, const Formula& formula, const double* origin,
                       double* out) {
  WhitenRows(*this, points, formula, origin, out);
}

void CpuDevice::Gather(PointsView points, const Array<int64_t>& rows, std::byte* out) {
  GatherRows(*this, points, rows, out);
}

Copies CpuDevice::FindCopies(PointsView points) {
  return WithType(points.type, [&]<typename T>(T) { return ListCopies<T>(*this, points); });
}

Array<uint32_t> CpuDevice::FirstCopies(const Copies& copies, const Target& target, int64_t most) {
  return KeepFirstCopies(*this, copies, target, most);
}

Answers CpuDevice::Merge(const Batch& batch, const Answers& a, const Answers& b) {
  return MergeAnswers(*this, batch, a, b);
}

}  // namespace vernier::kernels
