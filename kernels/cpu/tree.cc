// The tree on the CPU.
#include "kernels/tree/tree.h"

#include <algorithm>
#include <cstdint>
#include <memory>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"

namespace vernier::kernels {

template <typename Kernel>
// NOLINTNEXTLINE(misc-use-internal-linkage): the templates in tree/ find it by its arguments.
void ForEachWalk(CpuDevice& device, int64_t count, const Kernel& kernel) {
  ForEach(device, count, [&](int64_t i) {
    TrailRoom room{};
    kernel.Run(LaneLoop{}, room, kernel.Plan(i));
  });
}

// A Shortlist that keeps a heap of (distance, row) in the list's own room.
class HeapList {
 public:
  static constexpr bool kShort = true;

  HeapList(LaneLoop /*team*/, Neighbor* out, int32_t limit) : out_(out), limit_(limit) {}

  template <typename Probe>
  void Offer(const Probe& probe, Cutoff& cutoff, uint32_t lanes, int32_t first,
             const LaneLoop::Lanes<double>& keys) {
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = LowestBit(lanes);
      if (UpperHalf(keys[lane]) > cutoff.farthest) continue;
      const Found next = Examine(probe, first + lane, keys[lane]);
      if (!(next < cutoff.last)) continue;
      Push(next);
      if (size_ == limit_) cutoff.EndAt(probe, {out_->distance, static_cast<int32_t>(out_->id)});
    }
  }

  template <typename Probe>
  int32_t Finish(const Probe& /*probe*/, Cutoff& /*cutoff*/, int64_t first_id) {
    return Sort(first_id);
  }

 private:
  [[gnu::noinline]] void Push(Found next) {
    if (size_ == limit_) std::pop_heap(out_, out_ + size_--);
    out_[size_++] = {next.distance, next.row};
    std::push_heap(out_, out_ + size_);
  }

  [[gnu::noinline]] int32_t Sort(int64_t first_id) {
    std::sort(out_, out_ + size_);
    for (int32_t i = 0; i < size_; ++i) out_[i].id += first_id;
    return size_;
  }

  Neighbor* out_;
  int32_t limit_;
  int32_t size_ = 0;
};

// Where the tree draws level on 100,000 Gaussian rows; see docs/performance.md.
int CpuDevice::TreeCrossover(int64_t /*rows*/, const Formula& formula) const {
  return formula.IsProduct() ? 8 : 12;
}

std::unique_ptr<Index> CpuDevice::BuildTree(PointsView points, const Formula& formula) {
  return std::make_unique<TreeIndex<CpuDevice>>(*this, points, formula);
}

}  // namespace vernier::kernels
