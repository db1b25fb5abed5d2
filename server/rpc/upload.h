// WritePoints and DeletePoints, without their transport.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/metric/domain.h"
#include "server/budget.h"
#include "server/catalog/write.h"
#include "server/rpc/points.h"
#include "server/rpc/resources.h"
#include "vernier/v1/sets.pb.h"

namespace vernier::server {

// Is told a write's outcome exactly once, on any thread.
template <typename Response>
using Respond = std::function<void(const absl::StatusOr<Response>&)>;

// Checks the messages of a write as they arrive and keeps their rows, which reach the set only in
// Commit. After an error, only destroy it. Not thread-safe.
class Upload {
 public:
  explicit Upload(const Resources& resources) : resources_(resources) {}

  // May take the points out of `message`, to keep them without a copy.
  absl::Status Add(v1::WritePointsRequest& message);

  // Call when there are no more messages. gRPC makes a broken stream look like one that ended, so
  // only the commit message shows that the write is whole. Unless it fails, it calls `respond` in
  // the end, and must live until then.
  absl::Status Commit(Respond<v1::WritePointsResponse> respond);

 private:
  struct Chunk {
    HostRows rows;
    std::unique_ptr<v1::Points> message;  // If the rows lie in it.
    Budget::Lease lease;                  // For the message, for the block and for this.
  };

  absl::Status Open(const v1::WritePointsRequest::Header& header);
  absl::Status Keep(v1::WritePointsRequest& message);
  absl::StatusOr<Block> Describe(const v1::WritePointsRequest& message, int64_t rows);

  const Resources& resources_;
  std::shared_ptr<const Schema> schema_;
  Write write_;
  std::vector<Chunk> chunks_;
  kernels::Defects defects_;
  int64_t rows_ = 0;
  bool complete_ = false;
};

// Unless it fails, it calls `respond` in the end.
absl::Status DeletePoints(const v1::DeletePointsRequest& request, const Resources& resources,
                          Respond<v1::DeletePointsResponse> respond);

}  // namespace vernier::server
