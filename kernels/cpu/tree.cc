// The tree on the CPU.
#include "kernels/tree/tree.h"

#include <algorithm>
#include <cstdint>
#include <memory>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"

namespace vernier::kernels {

// A Shortlist that keeps a heap of (distance, row) in the list's own room.
class HeapList {
 public:
  HeapList(LaneLoop /*team*/, Neighbor* out, int32_t limit) : out_(out), limit_(limit) {}

  bool full() const { return size_ == limit_; }
  Found last() const { return {out_->distance, static_cast<int32_t>(out_->id)}; }

  [[gnu::noinline]] void Offer(uint32_t mask, const LaneLoop::Lanes<Found>& found) {
    for (; mask != 0; mask &= mask - 1) {
      const Found next = found[LowestBit(mask)];
      if (full()) {
        if (!(next < last())) continue;
        std::pop_heap(out_, out_ + size_--);
      }
      out_[size_++] = {next.distance, next.row};
      std::push_heap(out_, out_ + size_);
    }
  }

  [[gnu::noinline]] int32_t Finish(int64_t first_id) {
    std::sort(out_, out_ + size_);
    for (int32_t i = 0; i < size_; ++i) out_[i].id += first_id;
    return size_;
  }

 private:
  Neighbor* out_;
  int32_t limit_;
  int32_t size_ = 0;
};

int CpuDevice::TreeCrossover(int64_t /*rows*/, const Formula& formula) const {
  return formula.IsProduct() ? 8 : kMaxTreeWidth;
}

std::unique_ptr<Index> CpuDevice::BuildTree(PointsView points, const Formula& formula) {
  return std::make_unique<TreeIndex<CpuDevice>>(*this, points, formula);
}

}  // namespace vernier::kernels
