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
#include <future>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/errors.h"
#include "client/ids.h"
#include "client/options.h"
#include "client/points.h"
#include "client/query.h"
#include "client/reductions.h"
#include "client/results.h"
#include "client/sets.h"
#include "client/stats.h"
#include "client/stream.h"
#include "client/table.h"

namespace vernier {

class Connection;

namespace internal {
struct Context;
}  // namespace internal

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:7450";

// Calls fail with the server's code and message, with UNAVAILABLE if it cannot be reached, and with
// DEADLINE_EXCEEDED past their timeout. They are retried, and a write still happens at most once;
// but CreateSet and DeleteSet are retried only if the server refused them unread.
//
// Thread-safe. Copies share their connections, which are made on first use and remade after a loss.
class Client {
 public:
  // `address` is "host:port" or "unix:path". It may list several, with commas: a writer and its
  // replicas, in any order. Writes go to the writer, and queries to `options.readers` or, without
  // those, to all of the list. A query that one server cannot answer goes to another.
  explicit Client(std::string_view address = kDefaultAddress, const ClientOptions& options = {});
  explicit Client(std::shared_ptr<const Connection> connection, const ClientOptions& options = {});

  absl::StatusOr<ServerStats> GetStats() const;  // Of the writer.

  absl::StatusOr<SetInfo> CreateSet(std::string_view name, const Schema& schema) const;
  absl::StatusOr<SetInfo> GetSet(std::string_view name) const;
  absl::StatusOr<std::vector<SetInfo>> ListSets() const;  // In the order of their names.
  absl::Status DeleteSet(std::string_view name) const;

  // Uploads points of any size as one atomic write. A row whose id the set has overwrites that
  // point and its labels. A write that fails has changed nothing, unless an attempt ended with
  // UNAVAILABLE, CANCELLED or DEADLINE_EXCEEDED: to settle that, repeat it under a request_id of
  // your own.
  absl::StatusOr<WriteResult> Write(std::string_view set, PointsView points,
                                    const WriteOptions& options = {}) const;
  absl::StatusOr<WriteResult> Write(std::string_view set, const WriteBatch& batch,
                                    const WriteOptions& options = {}) const;
  absl::StatusOr<WriteResult> Write(std::string_view set, std::span<const WriteBatch> batches,
                                    const WriteOptions& options = {}) const;

  // The same in bounded memory. A failure of `source` is returned, and writes nothing. An attempt
  // is repeated only if it sent no more than its first eight messages, of up to 2 MiB.
  absl::StatusOr<WriteResult> WriteFrom(std::string_view set, WriteSource source,
                                        const WriteOptions& options = {}) const;

  // One atomic write, which must fit in a request. An id that the set lacks is passed over.
  absl::StatusOr<DeleteResult> DeletePoints(std::string_view set, const IdList& ids,
                                            const DeleteOptions& options = {}) const;

  // Reads points back bit for bit, from one version of the set, in at least one piece.
  Stream<StoredPoints> ReadPoints(std::string_view set,
                                  const ReadPointsOptions& options = {}) const;

  // There may be any number of queries, but the data must be resident or fit in one request. An
  // answer always comes from one version of each set: if a write falls between two of its requests,
  // a stream ends with ABORTED and any other call starts again.

  // Streams. Pieces arrive in query order, and an answer of any size takes bounded memory.

  // Each query's k nearest points.
  Stream<NeighborBatch> Nearest(const Side& data, const Side& queries,
                                const NearestOptions& options) const;

  // The points within each query's radius.
  Stream<NeighborBatch> Radius(const Side& data, const Side& queries,
                               const RadiusOptions& options) const;

  // How many points are within each query's radius.
  Stream<CountBatch> RadiusCounts(const Side& data, const Side& queries,
                                  const RadiusOptions& options) const;

  // The distance from each query, a row, to each point, a column.
  Stream<MatrixBlock> Matrix(const Side& data, const Side& queries,
                             const MatrixOptions& options = {}) const;

  // The sum, mean, minimum or maximum of each query's distances, which are never stored.
  Stream<ReducedBatch> ReducePerQuery(const Side& data, const Side& queries,
                                      const ReduceOptions& options = {}) const;

  // Blocking calls, which return the whole answer. The first three fetch a large one over several
  // connections, if the data are a set and the queries are points or a subset.

  // These reuse the memory of an earlier answer, if given one.
  absl::StatusOr<NeighborTable> NearestTable(const Side& data, const Side& queries,
                                             const NearestOptions& options,
                                             NeighborTable recycled = {}) const;
  absl::StatusOr<NeighborTable> RadiusTable(const Side& data, const Side& queries,
                                            const RadiusOptions& options,
                                            NeighborTable recycled = {}) const;

  // `entries` has exactly the matrix's size, and gives it its type. A failure may change it.
  absl::StatusOr<MatrixLabels> MatrixInto(const Side& data, const Side& queries,
                                          MatrixEntries entries, MatrixOptions options = {}) const;

  // The points within the radius of any query, once each and in id order. If the queries take
  // several requests, string ids are in that order only within what each request added.
  absl::StatusOr<IdList> RadiusUnion(const Side& data, const Side& queries,
                                     const RadiusOptions& options) const;

  // The sum, mean, minimum or maximum of all the distances.
  absl::StatusOr<ReducedTotal> Reduce(const Side& data, const Side& queries,
                                      const ReduceOptions& options = {}) const;

  // For each radius, exactly how many pairs of a query and a point are within it.
  absl::StatusOr<std::vector<int64_t>> PairCounts(const Side& data, const Side& queries,
                                                  const PairCountOptions& options) const;

  // Asynchronous calls, which copy their arguments, take no thread, and may outlive the Client.
  // `done` runs exactly once: on a thread of the library, or before the call returns if that fails
  // at once. It may start other asynchronous calls, but must not block or throw.

  void NearestAsync(const Side& data, const Side& queries, const NearestOptions& options,
                    Callback<NeighborTable> done) const;
  void RadiusAsync(const Side& data, const Side& queries, const RadiusOptions& options,
                   Callback<NeighborTable> done) const;
  void RadiusCountsAsync(const Side& data, const Side& queries, const RadiusOptions& options,
                         Callback<CountBatch> done) const;
  void ReduceAsync(const Side& data, const Side& queries, const ReduceOptions& options,
                   Callback<ReducedTotal> done) const;

  // The same, with a future.

  template <typename Answer>
  using Future = std::future<absl::StatusOr<Answer>>;

  Future<NeighborTable> NearestAsync(const Side& data, const Side& queries,
                                     const NearestOptions& options) const {
    return Promise<NeighborTable>(&Client::NearestAsync, data, queries, options);
  }
  Future<NeighborTable> RadiusAsync(const Side& data, const Side& queries,
                                    const RadiusOptions& options) const {
    return Promise<NeighborTable>(&Client::RadiusAsync, data, queries, options);
  }
  Future<CountBatch> RadiusCountsAsync(const Side& data, const Side& queries,
                                       const RadiusOptions& options) const {
    return Promise<CountBatch>(&Client::RadiusCountsAsync, data, queries, options);
  }
  Future<ReducedTotal> ReduceAsync(const Side& data, const Side& queries,
                                   const ReduceOptions& options = {}) const {
    return Promise<ReducedTotal>(&Client::ReduceAsync, data, queries, options);
  }

 private:
  template <typename Answer, typename Options>
  Future<Answer> Promise(void (Client::*call)(const Side&, const Side&, const Options&,
                                              Callback<Answer>) const,
                         const Side& data, const Side& queries, const Options& options) const {
    const auto promise = std::make_shared<std::promise<absl::StatusOr<Answer>>>();
    (this->*call)(data, queries, options, [promise](absl::StatusOr<Answer> answer) {
      promise->set_value(std::move(answer));
    });
    return promise->get_future();
  }

  std::shared_ptr<const internal::Context> context_;
};

}  // namespace vernier
