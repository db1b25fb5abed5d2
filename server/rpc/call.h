// One RPC of any kind on a gRPC completion queue, in bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message_lite.h"
#include "grpcpp/completion_queue.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/async_stream.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/budget.h"
#include "server/out_of_memory.h"
#include "server/rpc/errors.h"
#include "server/rpc/open_calls.h"
#include "server/rpc/runtime.h"
#include "server/scheduler/work.h"

namespace vernier::server {

// What the calls of one method have in common.
struct CallKind {
  std::string method;
  Role role;
  Outcomes& outcomes;
};

// Starts operations from any thread, and continues each on one of the queue's. One read and one
// write may be under way at a time, and finishing counts as a write. The call lives while an
// operation is under way or somebody holds it, so a continuation needs to hold only its own state.
// If a continuation runs out of memory, the call is cancelled.
class Call : public std::enable_shared_from_this<Call> {
 public:
  // `ok` is false if there are no more messages to read, or the client takes no more.
  using Continuation = std::function<void(bool ok)>;

  // Whether a read may wait for longer than Options::stall_timeout. A write never may.
  enum class Wait : uint8_t { kBounded, kForever };

  Call(Runtime& runtime, const CallKind& kind, std::shared_ptr<grpc::ServerCompletionQueue> queue);
  ~Call();  // Counts and logs how it ended.

  Runtime& runtime() const { return runtime_; }
  // Its connection, its deadline, and a token that is stopped if it is cancelled.
  const Origin& origin() const { return origin_; }
  // Stopped if the token that it came with loses its role.
  const std::stop_token& revoked() const { return revoked_; }
  // UNAVAILABLE if it is one call too many, and should end at once.
  absl::Status Admit() const { return ticket_->Admit(); }

  // The request, or the message that Read brought.
  grpc::ByteBuffer TakeMessage();

  void Read(Wait wait, Continuation then);
  // `bytes` count in Runtime::replies until they have been sent.
  void Write(const grpc::ByteBuffer& bytes, Continuation then);
  void WriteAndFinish(const grpc::ByteBuffer& bytes);
  void Finish(const grpc::Status& status);

 private:
  friend class Listener;

  // Its address is the tag on the queue.
  struct Operation {
    void Complete(bool ok);

    std::shared_ptr<Call> call;
    Continuation then;
    Budget::Lease lease;
    bool bounded = false;  // By the stall timeout.
  };

  Operation* Begin(Operation& operation, Continuation then, bool bounded = false);
  Operation* BeginWrite(const grpc::ByteBuffer& bytes, Continuation then);
  // Returns the tag with which to ask gRPC for a call. `then` learns whether one came.
  Operation* Await(Continuation then);
  void OnArrived(bool ok);
  absl::Status Authorize();
  void OnEnded();
  grpc::StatusCode FinalCode(Clock::time_point now) const;

  std::shared_ptr<grpc::ServerCompletionQueue> queue_;  // First, so that it is released last.
  Runtime& runtime_;
  const CallKind& kind_;
  grpc::ServerContext context_;
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> stream_{&context_};
  grpc::ByteBuffer message_;
  std::stop_source stop_;
  Origin origin_;
  std::stop_token revoked_;
  Clock::time_point arrived_;
  grpc::StatusCode code_ = grpc::CANCELLED;  // Until it is finished.
  Operation reading_;                        // Also for the call's arrival.
  Operation writing_;
  Operation ending_;
  std::optional<OpenCalls::Ticket> ticket_;
};

// For a call whose Call::revoked is stopped. It is UNAVAILABLE, so that a caller who has a newer
// token calls again with that one.
grpc::Status Revoked();

// INVALID_ARGUMENT if `bytes` are not such a message.
absl::Status Parse(grpc::ByteBuffer bytes, google::protobuf::MessageLite& message);

// Throws std::bad_alloc, where gRPC's own serialiser would abort.
grpc::ByteBuffer Serialize(const google::protobuf::MessageLite& message);

// Ends a call whose reply is one message.
template <typename Response>
void FinishWith(Call& call, const absl::StatusOr<Response>& response) {
  const absl::Status status = CatchOutOfMemory([&] {
    if (response.ok()) call.WriteAndFinish(Serialize(*response));
    return response.status();
  });
  if (!status.ok()) call.Finish(ToGrpc(status));
}

}  // namespace vernier::server
