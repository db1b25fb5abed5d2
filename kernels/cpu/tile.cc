// Direct tiles on the CPU.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"
#include "kernels/cpu/lines.h"
#include "kernels/cpu/measure.h"
#include "kernels/tile/direct.h"
#include "kernels/tile/entries.h"
#include "kernels/tile/long_rows.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {
namespace {

void Deliver(const BoundSink& sink, const Line& line) {
  for (int i = 0; i < std::ssize(line.distances); ++i) {
    sink(line.member, line.first_column + i, line.distances[i]);
  }
}

// A search wants few distances, and none above one that it does not want.
void Deliver(const CollectSink& sink, const Line& line) {
  const double ceiling = sink.lists.ceilings[line.member];
  const double above = ceiling + std::fabs(ceiling) * 0x1p-12 + 0x1p-100;
  const bool wants_any = sink.Wants(line.member, above) || std::isnan(above);
  const double most = wants_any ? kInfinity : above;
  if (std::ranges::count_if(line.distances, [&](double each) { return each <= most; }) == 0) return;
  for (int i = 0; i < std::ssize(line.distances); ++i) {
    if (line.distances[i] <= most) sink(line.member, line.first_column + i, line.distances[i]);
  }
}

// Writes the line with no branch, and says whether all of it is finite.
template <typename T>
bool Write(const Entries& entries, const Line& line) {
  T* out = reinterpret_cast<T*>(entries.out) + line.member * entries.columns + line.first_column;
  // The processor cannot foresee the jump to a later row.
  for (size_t i = 0; i < line.distances.size(); i += 64 / sizeof(T)) {
    __builtin_prefetch(out + kLinesAtOnce * entries.columns + i, 1, 2);
  }
  if (entries.form.similarity) {
    for (double& distance : line.distances) distance = 1 / (1 + distance);
  }
  int64_t infinite = 0;
  for (const double distance : line.distances) {
    *out = static_cast<T>(distance);
    infinite |= std::isinf(*out++) ? 1 : 0;
  }
  return infinite == 0;
}

void Deliver(const Entries& entries, const Line& line) {
  if (!WithType(entries.form.type, [&]<typename T>(T) { return Write<T>(entries, line); })) {
    AtomicOr(*entries.overflowed, 1);
  }
}

}  // namespace

// The templates in tile/ find it by its arguments, which an unnamed namespace would prevent.
template <typename Sink>
// NOLINTNEXTLINE(misc-use-internal-linkage)
void ForEachPair(CpuDevice& device, const PairBlock& block, const Sink& sink) {
  ForEachLine(device, block, [&](const Line& line) { Vectorized([&] { Deliver(sink, line); }); });
}

Answers CpuDevice::SearchDirect(const Target& target, const Batch& batch,
                                std::span<const int32_t> only) {
  return SearchDirectly(*this, target, batch, only);
}

void CpuDevice::WriteBlock(const PairBlock& block, PointsView /*around*/, const Entries& entries) {
  const bool plain = entries.form.type == DataType::kFloat64 && !entries.form.similarity;
  ForEachLine(*this, block, plain ? reinterpret_cast<double*>(entries.out) : nullptr,
              [&](const Line& line) { Vectorized([&] { Deliver(entries, line); }); });
}

void CpuDevice::WriteLongRows(PointsView rows, PointsView columns, const Formula& formula,
                              const Entries& entries) {
  kernels::WriteLongRows(*this, rows, columns, formula, entries);
}

}  // namespace vernier::kernels
