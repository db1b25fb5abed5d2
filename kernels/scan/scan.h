// The index for many dimensions: a half-precision copy of the rows, which a fused product filters.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "kernels/batch.h"
#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/refine/filtered_search.h"
#include "kernels/scan/bound.h"
#include "kernels/scan/centre.h"
#include "kernels/scan/encode.h"
#include "kernels/scan/job.h"

namespace vernier::kernels {

template <typename Backend>
struct ScanPass {
  Backend& device;
  Formula formula;
  ScanJob job;
  Array<Half> queries;
  Array<QueryTerms> terms;
  Array<QueryScale> scales;

  ScanLevels levels() const { return {formula, scales.data()}; }

  void Bound(const Sample& sample) const {
    ScanJob bounding = job;
    bounding.sample = sample;
    bounding.steps = sample.groups / kGroupsPerTile;
    device.Scan(bounding);
  }

  void Collect(const CandidateLists& lists) const {
    ScanJob collecting = job;
    collecting.lists = lists;
    collecting.steps = job.tiles;
    device.Scan(collecting);
  }
};

template <typename Backend>
struct ScanFilter {
  static constexpr double kPairCost = Backend::kScanPairCost;

  Backend& device;
  const Batch& batch;
  ScanSpace space;
  ScanJob rows;  // With no queries yet.

  ScanPass<Backend> Begin(const Members& members) const {
    ScanPass<Backend> pass{device,
                           batch.formula,
                           rows,
                           {device, RoundUp(members.size, kTileRows) * space.padded_width},
                           {device, members.size},
                           {device, members.size}};
    EncodeQueries(device, batch, members, space, pass.queries.data(), pass.terms.data(),
                  pass.scales.data());
    pass.job.queries = pass.queries.data();
    pass.job.terms = pass.terms.data();
    pass.job.members = members.size;
    return pass;
  }
};

template <typename Backend>
class ScanIndex final : public Index {
 public:
  static std::unique_ptr<Index> Build(Backend& device, PointsView points, const Formula& formula) {
    const std::optional<Centre> centre = FindCentre(device, points, formula);
    if (!centre) return nullptr;
    return std::make_unique<ScanIndex>(device, points, formula, *centre);
  }

  ScanIndex(Backend& device, PointsView points, const Formula& formula, const Centre& centre)
      : formula_(formula),
        centre_(Array<double>::CopyOf(device, centre.point)),
        space_{.centre = centre_.data(),
               .scale = centre.scale,
               .centre_length = centre.length,
               .width = points.dim,
               .padded_width = static_cast<int>(RoundUp(points.dim, Backend::ScanLayout::kChunk)),
               .dot = formula.fold == Fold::kProducts},
        halves_(device, RoundUp(points.rows, kTileRows) * space_.padded_width),
        headers_(Array<TileHeader>::Zeros(device, CeilDiv(points.rows, kTileRows))) {
    WithType(points.type, [&]<typename T>(T) {
      EncodePoints<T>(device, points, formula, space_, halves_.data(), headers_.data());
    });
  }

  bool Serves(const Formula& formula) const override {
    return formula.transform == formula_.transform && formula.fold == formula_.fold;
  }

  bool PrunesTies() const override { return false; }

  int64_t bytes() const override { return centre_.bytes() + halves_.bytes() + headers_.bytes(); }

  Answers Search(Device& any_device, const Target& target, const Batch& batch) const override {
    auto& device = static_cast<Backend&>(any_device);
    ScanJob rows;
    rows.points = halves_.data();
    rows.headers = headers_.data();
    rows.tiles = static_cast<int32_t>(headers_.size());
    rows.width = space_.padded_width;

    const Array<TileHeader> masked(device, target.live != nullptr ? rows.tiles : 0);
    if (target.live != nullptr) {
      MaskHeaders(device, target, headers_.data(), rows.tiles, masked.data());
      rows.headers = masked.data();
    }
    Batch filtered = batch;
    if (batch.proxies.queries != nullptr) {
      filtered.queries = batch.proxies.queries;
      filtered.formula = {.finish = Finish::kRoot};
    }
    const ScanFilter<Backend> filter{device, filtered, space_, rows};
    return FilteredSearch(device, target, batch, filter).All();
  }

 private:
  Formula formula_;
  Array<double> centre_;
  ScanSpace space_;
  Array<Half> halves_;
  Array<TileHeader> headers_;
};

}  // namespace vernier::kernels
