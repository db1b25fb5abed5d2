// One WritePoints call, without its transport.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/metric/domain.h"
#include "server/budget.h"
#include "server/catalog/catalog.h"
#include "server/rpc/points.h"
#include "vernier/v1/sets.pb.h"

namespace vernier::server {

// Checks the messages of a write as they arrive and keeps their rows, which reach the set only in
// Commit. After an error, only destroy it. Not thread-safe.
class Upload {
 public:
  Upload(Catalog& catalog, Budget& staging) : catalog_(catalog), staging_(staging) {}

  // May take the points out of `message`, to keep them without a copy.
  absl::Status Add(v1::WritePointsRequest& message);

  // Call when there are no more messages. gRPC makes a broken stream look like one that ended, so
  // only the commit message shows that the write is whole. Waits for the device.
  absl::StatusOr<v1::WritePointsResponse> Commit();

 private:
  struct Chunk {
    HostRows rows;
    std::unique_ptr<v1::Points> message;  // If the rows lie in it.
    Budget::Lease lease;                  // For the message and for this.
  };

  absl::Status Open(const v1::WritePointsRequest::Header& header);
  absl::Status Keep(std::unique_ptr<v1::Points> points);

  Catalog& catalog_;
  Budget& staging_;
  std::shared_ptr<const Schema> schema_;
  WriteMode mode_ = WriteMode::kAppend;
  std::vector<Chunk> chunks_;
  kernels::Defects defects_;
  int64_t rows_ = 0;
  bool complete_ = false;
};

}  // namespace vernier::server
