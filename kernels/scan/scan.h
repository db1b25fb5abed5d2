// The index for many dimensions: rounded copies of the rows, which a fused product filters.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/batch.h"
#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/options.h"
#include "kernels/refine/filtered_search.h"
#include "kernels/scan/arrange.h"
#include "kernels/scan/centre.h"
#include "kernels/scan/encode.h"
#include "kernels/scan/job.h"
#include "kernels/scan/plan.h"
#include "kernels/scan/space.h"

namespace vernier::kernels {

template <typename Backend>
struct ScanPass {
  Backend& device;
  Formula formula;
  FilterPlan plan;
  ScanJob job;  // Over all the tiles.
  EncodedQueries queries;
  Array<TileHeader> masked;

  ScanLevels levels() const { return {formula, queries.scales.data()}; }

  void Bound(const Sample& sample) const {
    ScanJob bounding = job;
    bounding.sample = sample;
    bounding.end_tile = sample.groups / kGroupsPerTile;
    device.Scan(bounding);
  }

  void Collect(const CandidateLists& lists, int round) const {
    ScanJob collecting = job;
    collecting.lists = lists;
    collecting.first_tile = plan.TilesBefore(round, job.end_tile);
    collecting.end_tile = plan.TilesBefore(round + 1, job.end_tile);
    if (collecting.first_tile < collecting.end_tile) device.Scan(collecting);
  }
};

template <typename Backend>
class ScanIndex final : public Index {
 public:
  static std::unique_ptr<Index> Build(Backend& device, PointsView points, const Formula& formula,
                                      Path path) {
    const std::optional<Centre> middle = FindCentre(device, points, formula);
    if (!middle) return nullptr;
    return std::make_unique<ScanIndex>(device, points, formula, *middle, path);
  }

  ScanIndex(Backend& device, PointsView points, const Formula& formula, const Centre& middle,
            Path path)
      : formula_(formula),
        parts_(FindParts(device, points, formula, middle)),
        space_{.centres = parts_.centres.data(),
               .parts = parts_.count,
               .width = points.dim,
               .scale = middle.scale,
               .reach = parts_.farthest + 2 * middle.radius,
               .dot = formula.fold == Fold::kProducts},
        arranged_(Arrange(device, points, formula, space_)) {
    const auto add = [&](Code code) { copies_.push_back(MakeCopy(device, points, code)); };
    if (path == Path::kHalfScan || (path != Path::kByteScan && points.rows < kFewestProbed)) {
      add(Code::kHalf);
    } else {
      add(Code::kByte);
      const CodeChoice choice = ChooseCodes(points, copies_.front().summary, Pitch(Code::kHalf));
      if (path != Path::kByteScan && choice == CodeChoice::kHalves) copies_.clear();
      if (path != Path::kByteScan && choice != CodeChoice::kBytes) add(Code::kHalf);
    }
    arranged_.shapes = {};
  }

  bool Serves(const Formula& formula) const override {
    return formula.transform == formula_.transform && formula.fold == formula_.fold;
  }

  bool PrunesTies() const override { return false; }

  int64_t bytes() const override {
    int64_t total = parts_.centres.bytes() + arranged_.rows.bytes() + arranged_.biases.bytes();
    for (const Copy& copy : copies_) total += copy.rows.bytes();
    return total;
  }

  Answers Search(Device& any_device, const Target& target, const Batch& batch) const override {
    auto& device = static_cast<Backend&>(any_device);
    Batch filtered = batch;
    if (batch.proxies.queries != nullptr) {
      filtered.queries = batch.proxies.queries;
      filtered.formula = Formula{.finish = Finish::kRoot};
    }
    const Filter filter{*this, device, target, filtered};
    return FilteredSearch(device, target, batch, filter).Run();
  }

 private:
  using Coding = Encoding<typename Backend::ScanLayout>;

  static constexpr int64_t kFewestProbed = 1024;

  struct Copy {
    CopySummary summary;
    EncodedRows rows;
  };

  struct Filter {
    const ScanIndex& index;
    Backend& device;
    const Target& target;
    const Batch& batch;

    // A second try takes the finest copy, in case the rounding is what overflowed the first.
    FilterPlan Plan(int64_t queries, bool again) const {
      FilterPlan best;
      for (int copy = again ? std::ssize(index.copies_) - 1 : 0; copy < std::ssize(index.copies_);
           ++copy) {
        FilterPlan plan =
            PlanScan(Backend::kSpeeds, index.copies_[copy].summary, target.points, batch, queries);
        plan.variant = copy;
        if (plan.nanoseconds < best.nanoseconds) best = plan;
      }
      return best;
    }

    ScanPass<Backend> Begin(const Members& members, const FilterPlan& plan) const {
      return index.Begin(device, index.copies_[plan.variant], target, batch, members, plan);
    }
  };

  int Pitch(Code code) const { return Coding(code, space_.width).pitch; }

  Copy MakeCopy(Backend& device, PointsView points, Code code) const {
    Copy copy{{code, Pitch(code), arranged_.shapes.size(), space_.parts},
              WithType(points.type, [&]<typename T>(T) {
                return EncodeRows<T>(device, points, formula_, space_, arranged_,
                                     Coding(code, space_.width));
              })};
    if (points.rows >= kFewestProbed) copy.summary.surplus = MeasureSurplus(device, points, copy);
    return copy;
  }

  // Searches for a few of the rows themselves, and counts what their best bound lets through.
  double MeasureSurplus(Backend& device, PointsView points, const Copy& copy) const {
    constexpr int kProbes = 32;
    const Array<double> probes = TransformedSample(device, points, formula_, kProbes);
    const Batch batch{.queries = probes.data(),
                      .size = kProbes,
                      .width = space_.width,
                      .formula = formula_,
                      .reaches = {.common = {.limit = kProbeRank}}};
    const Members members{.size = kProbes};
    const auto groups = static_cast<int>(copy.summary.tiles * kGroupsPerTile);
    const FilterPlan plan{.groups = groups};
    const Shortlists found(device, {points}, batch, members, plan);
    found.Fill(device, plan, Begin(device, copy, {points}, batch, members, plan));
    std::vector<uint32_t> counts = found.counts.ToHost();
    std::ranges::nth_element(counts, counts.begin() + kProbes / 2);
    return std::max<double>(counts[kProbes / 2], kProbeRank) - kProbeRank;
  }

  ScanPass<Backend> Begin(Backend& device, const Copy& copy, const Target& target,
                          const Batch& batch, const Members& members,
                          const FilterPlan& plan) const {
    ScanPass<Backend> pass{.device = device,
                           .formula = batch.formula,
                           .plan = plan,
                           .queries = EncodeQueries(device, batch, members, space_,
                                                    Coding(copy.summary.code, space_.width))};
    if (target.live != nullptr) {
      pass.masked = MaskHeaders(device, target, arranged_.rows.data(), copy.rows.headers);
    }
    pass.job = ScanJob{.code = copy.summary.code,
                       .pitch = copy.summary.pitch,
                       .parts = space_.parts,
                       .points = copy.rows.codes.data(),
                       .headers = (target.live != nullptr ? pass.masked : copy.rows.headers).data(),
                       .biases = arranged_.biases.data(),
                       .rows = arranged_.rows.data(),
                       .end_tile = static_cast<int32_t>(copy.summary.tiles),
                       .queries = pass.queries.codes.data(),
                       .terms = pass.queries.terms.data(),
                       .members = members.size};
    return pass;
  }

  Formula formula_;
  Parts parts_;
  ScanSpace space_;
  Arrangement arranged_;
  std::vector<Copy> copies_;  // The coarser first.
};

}  // namespace vernier::kernels
