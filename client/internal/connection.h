// The service's calls, as messages and absl::Status. Only connection.cc sees gRPC.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "vernier/v1/queries.pb.h"
#include "vernier/v1/reductions.pb.h"
#include "vernier/v1/sets.pb.h"

namespace vernier::internal {

// The payload under which a failure carries the server's reason.
inline constexpr char kReasonPayload[] = "type.googleapis.com/vernier.v1.ErrorReason";

// A streamed reply. Destroying it cancels the call.
template <typename Response>
class Reader {
 public:
  virtual ~Reader() = default;

  // Waits for the next message. False at the end of a whole reply. Not to be called again after
  // that or a failure.
  virtual absl::StatusOr<bool> Read(Response& response) = 0;
};

// Thread-safe.
class Connection {
 public:
  template <typename Response>
  using Reply = std::unique_ptr<Reader<Response>>;

  // Fills the next message of a write, which it finds as it last left it. The one with the commit
  // is the last.
  using NextWrite = std::function<void(v1::WritePointsRequest&)>;

  static std::shared_ptr<const Connection> Open(std::string address);
  virtual ~Connection() = default;

  virtual absl::StatusOr<v1::CreateSetResponse> Call(const v1::CreateSetRequest& request,
                                                     absl::Time deadline) const = 0;
  virtual absl::StatusOr<v1::GetSetResponse> Call(const v1::GetSetRequest& request,
                                                  absl::Time deadline) const = 0;
  virtual absl::StatusOr<v1::DeleteSetResponse> Call(const v1::DeleteSetRequest& request,
                                                     absl::Time deadline) const = 0;
  virtual absl::StatusOr<v1::WritePointsResponse> Write(const NextWrite& next,
                                                        absl::Time deadline) const = 0;

  virtual Reply<v1::ListSetsResponse> Start(const v1::ListSetsRequest& request,
                                            absl::Time deadline) const = 0;
  virtual Reply<v1::NearestResponse> Start(const v1::NearestRequest& request,
                                           absl::Time deadline) const = 0;
  virtual Reply<v1::RadiusResponse> Start(const v1::RadiusRequest& request,
                                          absl::Time deadline) const = 0;
  virtual Reply<v1::MatrixResponse> Start(const v1::MatrixRequest& request,
                                          absl::Time deadline) const = 0;
  virtual Reply<v1::ReduceResponse> Start(const v1::ReduceRequest& request,
                                          absl::Time deadline) const = 0;
};

}  // namespace vernier::internal
