// The stream of a Pipeline call: what it reads, how many queries run, and what it writes.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/slice.h"
#include "server/budget.h"
#include "server/rpc/call.h"

namespace vernier::server {

// Reads the next message while it parses the last, and sends all the answers that gathered during
// one write in the next. A client that stops reading stops the stream's work and its intake.
// Thread-safe.
class Pipeline : public std::enable_shared_from_this<Pipeline> {
 public:
  static constexpr int64_t kMaxMessageBytes = 1 << 20;

  // Starts to answer some queries. They count as one that is running until they call Retire,
  // unless it throws.
  using Starter = std::function<void(Scheduler::Thread)>;
  using Starters = std::list<Starter>;
  // Makes sense of one message. An error ends the call, once the earlier queries are answered.
  using Reader = absl::StatusOr<Starters> (*)(const std::shared_ptr<Pipeline>&, grpc::ByteBuffer);

  Pipeline(std::shared_ptr<Call> call, Reader reader) : call_(std::move(call)), reader_(reader) {}

  void Start();

  const Call& call() const { return *call_; }

  // Queues one or more encoded PipelineResponses, each of at most kMaxMessageBytes. Any `sent` then
  // learns whether they were written. Does nothing if it throws.
  void Send(const std::vector<grpc::Slice>& messages, Call::Continuation sent);

  // `successors` take over some of the work of the one that retires.
  void Retire(Starters successors = {});

  // Ends the call with `status`, once the queries that it has read are answered.
  void Close(const grpc::Status& status);

 private:
  using Lock = std::unique_lock<std::mutex>;
  using OnStop = std::stop_callback<std::function<void()>>;

  struct Piece {
    grpc::Slice bytes;
    Budget::Lease lease;
    Call::Continuation sent;
  };

  void OnRead(bool ok);
  void OnWritten(bool ok);
  bool HasRoom() const;
  void Advance(Lock lock);
  absl::Status Write();
  void StartWaiting(Lock lock);
  void Run(Starter starter, Scheduler::Thread thread);

  const std::shared_ptr<Call> call_;  // First, so that the call counts until all else is freed.
  const Reader reader_;

  std::mutex mutex_;
  bool reading_ = false;
  int parsing_ = 0;  // Messages.
  Starters waiting_;
  bool starting_ = false;  // Whether some thread is working through `waiting_`.
  int running_ = 0;
  std::list<Piece> unsent_;
  int64_t unsent_bytes_ = 0;
  bool writing_ = false;  // Stays so once the call is finished.
  std::optional<grpc::Status> ending_;

  std::list<Piece> sending_;  // Belongs to whoever set `writing_`.
  std::optional<OnStop> on_draining_;
  std::optional<OnStop> on_revoked_;
};

}  // namespace vernier::server
