// The seam between the pipeline and its two backends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/batch.h"
#include "kernels/copies.h"
#include "kernels/memory.h"
#include "kernels/metric/formula.h"
#include "kernels/options.h"
#include "kernels/points.h"
#include "kernels/reduce/job.h"
#include "kernels/tile/entries.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {

class Device;
struct LooseJob;

// A structure over one segment's rows that spares a search from scoring most of them.
class Index {
 public:
  virtual ~Index() = default;

  virtual bool Serves(const Formula& formula) const = 0;
  virtual bool PrunesTies() const = 0;  // Whether equal rows cost it nothing.
  virtual int64_t bytes() const = 0;
  // `device` is of the backend that built the index.
  virtual Answers Search(Device& device, const Target& target, const Batch& batch) const = 0;
};

// One stream of work on a GPU, or the CPU's threads. Points are in device memory, and work may
// still be running when a call returns. The algorithms behind these calls are written once, as
// templates over the backend, in scan/, tree/, tile/, refine/ and reduce/. They need of it:
//
//   ForEach, ForEachTeam      See team.h.
//   ForEachSquad              As ForEachTeam, with the same bits, for a body that needs only what
//                             Solo has. A GPU gives it a part of a warp.
//   ForEachWalk               Has a team Run each task that one thread has Planned: tree/search.h.
//   ForEachPair               See tile/pairs.h.
//   SumRoots, TallyQueries    See reduce/roots.h and reduce/scores.h.
//   Scan, ScanLayout          See scan/job.h. The layout pads rows to a multiple of its kStepBytes.
//   Tighten, Order            See refine/candidates.h.
//   ShortList, LongList       See tree/visitors.h. The first holds up to kLanes points.
//   ExclusiveSum(values)      The sum of the values before each.
//   Sort(cells)               See metric/rank.h.
//   Sort(keys, values, bits)  Stable, for keys of that many bits. May replace both arrays.
//   kScratchCandidates        How many 16-byte items one step may have room for.
//   kSpeeds                   See scan/plan.h.
//   kMaxTreeList              The longest list that one team should keep.
//   kMinSortedQueries         The smallest batch worth sorting along the curve.
class Device : public Memory {
 public:
  virtual std::string Describe() const = 0;

  // Writes the transformed rows to `out`, formula.Width(points.dim) values each.
  virtual void Prepare(PointsView points, const Formula& formula, double* out) = 0;
  // Writes each value's rank in its row: see metric/rank.h.
  virtual void Rank(PointsView points, float* out) = 0;
  // Writes W (row - origin) for the formula's whitening, with infinity for what overflows.
  virtual void Whiten(PointsView points, const Formula& formula, const double* origin,
                      double* out) = 0;
  virtual void Gather(PointsView points, const Array<int64_t>& rows, std::byte* out) = 0;
  // Copies the `row_bytes` at each of `rows` to `out`, end to end.
  virtual void GatherFrom(const Array<const void*>& rows, int64_t row_bytes, std::byte* out) = 0;

  // The most dimensions in which a tree over `rows` points beats the other paths for `formula`.
  virtual int TreeCrossover(int64_t rows, const Formula& formula) const = 0;
  virtual std::unique_ptr<Index> BuildTree(PointsView points, const Formula& formula) = 0;
  // Null if the rows span a range that the scan's bound does not cover.
  virtual std::unique_ptr<Index> BuildScan(PointsView points, const Formula& formula,
                                           Path path) = 0;

  // See refine/copies.h.
  virtual Copies FindCopies(PointsView points) = 0;
  virtual Array<uint32_t> FirstCopies(const Copies& copies, const Target& target, int64_t most) = 0;

  // Answers `only` those queries, or all if it is empty.
  virtual Answers SearchDirect(const Target& target, const Batch& batch,
                               std::span<const int32_t> only) = 0;
  // Joins the lists and totals that two segments gave for one batch.
  virtual Answers Merge(const Batch& batch, const Answers& a, const Answers& b) = 0;
  // Replaces each row number in the lists by its element of `ids`.
  virtual void NameRows(const int64_t* ids, Answers& answers) = 0;

  // See loose/search.h. The first is how many values it scores in the time that an index needs
  // before it does any work.
  virtual int64_t LooseValues() const = 0;
  virtual void SearchLoose(const LooseJob& job, Answers& answers) = 0;

  // Two ways to a matrix's entries. `around` is rows like the block's, the same for every slice.
  virtual void WriteBlock(const PairBlock& block, PointsView around, const Entries& entries) = 0;
  virtual void WriteLongRows(PointsView rows, PointsView columns, const Formula& formula,
                             const Entries& entries) = 0;

  // A distance too large for float64 may leave a result that is not finite.
  virtual ReduceResult Reduce(const ReduceJob& job) = 0;
};

// How many GPUs the process sees, which may be none; or 1 for the CPU.
int CountDevices(Backend backend);

// Fails as Engine::Create does. The CPU has any `number`.
absl::StatusOr<std::unique_ptr<Device>> OpenDevice(const DeviceOptions& options, int number = 0);

}  // namespace vernier::kernels
