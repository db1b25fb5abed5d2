// The collectors of searches and matrices.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/internal/collect.h"
#include "client/results.h"
#include "client/table.h"

namespace vernier::internal {

class ListCollector final : public Collector {
 public:
  explicit ListCollector(NeighborTable recycled = {}) : table_(std::move(recycled)) {}

  void Reset(int shares) override;
  absl::Status Add(int share, const v1::TaggedAnswer& answer, const Place& place) override;
  absl::StatusOr<NeighborTable> Finish();

 private:
  NeighborTable table_;
};

// These two take one share.

class CountCollector final : public Collector {
 public:
  void Reset(int /*shares*/) override { all_ = CountBatch(); }
  absl::Status Add(int share, const v1::TaggedAnswer& answer, const Place& place) override;
  absl::StatusOr<CountBatch> Finish() { return std::move(all_); }

 private:
  CountBatch all_;
};

class UnionCollector final : public Collector {
 public:
  void Reset(int /*shares*/) override { all_ = IdList(); }
  absl::Status Add(int share, const v1::TaggedAnswer& answer, const Place& place) override;
  absl::StatusOr<IdList> Finish();

 private:
  IdList all_;
};

class MatrixCollector final : public Collector {
 public:
  explicit MatrixCollector(MatrixEntries entries) : entries_(entries) {}

  void Reset(int shares) override { shares_.assign(shares, {}); }
  absl::Status Add(int share, const v1::TaggedAnswer& answer, const Place& place) override;
  absl::StatusOr<MatrixLabels> Finish();

 private:
  struct Share {
    MatrixLabels labels;
    int64_t entries = 0;
  };

  MatrixEntries entries_;
  std::vector<Share> shares_;
};

}  // namespace vernier::internal
