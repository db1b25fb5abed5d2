// The C++ client of a Vernier server.
//
//   vernier::Client client("127.0.0.1:7450");
//   for (const absl::StatusOr<vernier::NeighborBatch>& batch :
//        client.Nearest("stations", sensors, {.k = 3})) {
//     if (!batch.ok()) return batch.status();
//     for (const vernier::Neighbor& hit : *batch) Use(hit.query, hit.id, hit.distance);
//   }
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/points.h"
#include "client/query.h"
#include "client/reductions.h"
#include "client/results.h"
#include "client/sets.h"
#include "client/stream.h"

namespace vernier {

namespace internal {
class Connection;
struct Query;
}  // namespace internal

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:7450";

struct ClientOptions {
  // The longest that any call may take. A call's own timeout can only shorten it.
  absl::Duration timeout = absl::InfiniteDuration();
  // Queries that would make a larger request are sent as several. This is the server's limit.
  int64_t max_request_bytes = int64_t{64} << 20;
};

// Calls fail with the server's code and message, with UNAVAILABLE if it cannot be reached, and with
// DEADLINE_EXCEEDED past their timeout. Nothing is retried.
//
// Thread-safe. Copies share one connection, which is made on first use and remade after a loss.
class Client {
 public:
  // `address` is "host:port" or "unix:path".
  explicit Client(std::string_view address = kDefaultAddress, const ClientOptions& options = {});

  absl::StatusOr<SetInfo> CreateSet(std::string_view name, const Schema& schema) const;
  absl::StatusOr<SetInfo> GetSet(std::string_view name) const;
  absl::StatusOr<std::vector<SetInfo>> ListSets() const;  // In the order of their names.
  absl::Status DeleteSet(std::string_view name) const;

  // Uploads points of any size as one atomic write. After UNAVAILABLE or DEADLINE_EXCEEDED it may
  // have happened; after any other failure it has not.
  absl::StatusOr<WriteResult> Write(std::string_view set, PointsView points,
                                    const WriteOptions& options = {}) const;
  absl::StatusOr<WriteResult> Write(std::string_view set, std::span<const PointsView> parts,
                                    const WriteOptions& options = {}) const;

  // Answers arrive in query order. There may be any number of queries, but the data must be
  // resident or fit in one request. If the queries take several requests, each sees the latest
  // version of a set; Matrix, RadiusUnion, Reduce and PairCounts, which need one version, are then
  // ABORTED by a write.

  // Each query's k nearest points.
  Stream<NeighborBatch> Nearest(const Side& data, const Side& queries,
                                const NearestOptions& options) const;

  // The points within each query's radius.
  Stream<NeighborBatch> Radius(const Side& data, const Side& queries,
                               const RadiusOptions& options) const;

  // How many points are within each query's radius.
  Stream<CountBatch> RadiusCounts(const Side& data, const Side& queries,
                                  const RadiusOptions& options) const;

  // The ids, in increasing order, of the points within the radius of any query.
  absl::StatusOr<std::vector<int64_t>> RadiusUnion(const Side& data, const Side& queries,
                                                   const RadiusOptions& options) const;

  // The distance from each query, a row, to each point, a column.
  Stream<MatrixBlock> Matrix(const Side& data, const Side& queries,
                             const MatrixOptions& options = {}) const;

  // The sum, mean, minimum or maximum of those distances, which are never stored.
  absl::StatusOr<ReducedTotal> Reduce(const Side& data, const Side& queries,
                                      const ReduceOptions& options = {}) const;

  // The same of each query's own distances.
  Stream<ReducedBatch> ReducePerQuery(const Side& data, const Side& queries,
                                      const ReduceOptions& options = {}) const;

  // For each radius, exactly how many pairs of a query and a point are within it.
  absl::StatusOr<std::vector<int64_t>> PairCounts(const Side& data, const Side& queries,
                                                  const PairCountOptions& options) const;

 private:
  absl::Time Deadline(absl::Duration timeout = absl::InfiniteDuration()) const;
  template <typename Options>
  internal::Query Plan(const Side& data, const Side& queries, const Options& options) const;

  std::shared_ptr<const internal::Connection> connection_;
  ClientOptions options_;
};

// The server's stable name for the cause of a failure, such as "SET_NOT_FOUND". Empty if the
// failure did not come from the server.
std::string ReasonOf(const absl::Status& status);

}  // namespace vernier
