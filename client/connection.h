// The seam between a Client and the world: the service's calls, as messages, and the clock. To test
// code that takes a Client, give that a MockConnection.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/options.h"
#include "vernier/v1/pipeline.pb.h"
#include "vernier/v1/sets.pb.h"
#include "vernier/v1/stats.pb.h"

namespace vernier {

// Each call is one attempt. A query of any kind is a TaggedQuery, and each message of its reply a
// TaggedAnswer; outside a pipeline only their `query` and `part` matter. Thread-safe.
class Connection {
 public:
  // A streamed reply. Destroying it cancels the call. It may outlive its Connection.
  template <typename Response>
  class Reader {
   public:
    virtual ~Reader() = default;

    // Waits for the next message. False at the end of a whole reply. Not to be called again after
    // that or a failure.
    virtual absl::StatusOr<bool> Read(Response& response) = 0;
  };

  // One thread may read while another writes, and any may cancel.
  class Pipeline : public Reader<v1::PipelineResponse> {
   public:
    // Sends a serialized PipelineRequest. If the call is over, Read says why.
    virtual void Write(const std::string& request) = 0;
    virtual void Cancel() = 0;
  };

  // Fills the next message of a write, which it finds as it last left it. The one with the commit
  // is the last. A failure cancels the write, and is its outcome.
  using NextWrite = std::function<absl::Status(v1::WritePointsRequest&)>;

  using WholeReply = absl::StatusOr<std::vector<v1::TaggedAnswer>>;
  using Fetched = std::function<void(WholeReply)>;

  // To one server, over gRPC. Each call takes the least busy of `sockets`, which connect on first
  // use.
  static std::shared_ptr<const Connection> Open(std::string address, int sockets,
                                                const SecurityOptions& security = {});
  virtual ~Connection() = default;

  virtual absl::StatusOr<v1::CreateSetResponse> CreateSet(const v1::CreateSetRequest& request,
                                                          absl::Time deadline) const = 0;
  virtual absl::StatusOr<v1::GetSetResponse> GetSet(const v1::GetSetRequest& request,
                                                    absl::Time deadline) const = 0;
  virtual std::unique_ptr<Reader<v1::ListSetsResponse>> ListSets(absl::Time deadline) const = 0;
  virtual absl::StatusOr<v1::DeleteSetResponse> DeleteSet(const v1::DeleteSetRequest& request,
                                                          absl::Time deadline) const = 0;
  virtual absl::StatusOr<v1::WritePointsResponse> WritePoints(const NextWrite& next,
                                                              absl::Time deadline) const = 0;
  virtual absl::StatusOr<v1::DeletePointsResponse> DeletePoints(
      const v1::DeletePointsRequest& request, absl::Time deadline) const = 0;
  virtual std::unique_ptr<Reader<v1::ReadPointsResponse>> ReadPoints(
      const v1::ReadPointsRequest& request, absl::Time deadline) const = 0;
  virtual absl::StatusOr<v1::GetStatsResponse> GetStats(absl::Time deadline) const = 0;

  // Sends a query, whose reply comes as fast as it is read.
  virtual std::unique_ptr<Reader<v1::TaggedAnswer>> Start(const v1::TaggedQuery& query,
                                                          absl::Time deadline) const = 0;

  // Sends a query without waiting. `done` runs once, on any thread, and may destroy `query`.
  virtual void Fetch(const v1::TaggedQuery& query, absl::Time deadline, Fetched done) const = 0;

  virtual std::unique_ptr<Pipeline> OpenPipeline() const = 0;

  virtual absl::Time Now() const = 0;

  // Runs `action` once, on any thread, when `delay` has passed.
  virtual void After(absl::Duration delay, std::function<void()> action) const = 0;
};

}  // namespace vernier
