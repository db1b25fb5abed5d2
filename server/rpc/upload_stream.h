// Carries an Upload from its client.
#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "server/out_of_memory.h"
#include "server/rpc/call.h"
#include "server/rpc/errors.h"
#include "server/rpc/parse_budget.h"
#include "server/rpc/upload.h"
#include "server/status_macros.h"
#include "vernier/v1/sets.pb.h"

namespace vernier::server {

// Reads messages until there are no more, then commits. It checks one message
// while the next arrives.
class UploadStream : public std::enable_shared_from_this<UploadStream> {
 public:
  explicit UploadStream(std::shared_ptr<Call> call)
      : call_(std::move(call)), upload_(call_->runtime().resources) {}

  void Start() {
    FinishUnless(call_->Admit());
    if (!finished_) Read();
  }

 private:
  void Read() {
    call_->Read(Call::Wait::kBounded, [self = shared_from_this()](bool ok) { self->OnRead(ok); });
  }

  void OnRead(bool ok) {
    const std::scoped_lock lock(mutex_);  // Keeps the messages in order.
    if (finished_) return;
    if (call_->revoked().stop_requested()) {
      finished_ = true;
      call_->Finish(Revoked());
      return;
    }
    if (!ok) {
      FinishUnless(CatchOutOfMemory([&] { return Commit(); }));
      return;
    }
    const grpc::ByteBuffer bytes = call_->TakeMessage();
    Read();
    FinishUnless(CatchOutOfMemory([&]() -> absl::Status {
      v1::WritePointsRequest message;
      VERNIER_ASSIGN_OR_RETURN(
          const Budget::Lease lease,
          ReserveToParse(bytes, *message.GetDescriptor(), call_->runtime().staging));
      VERNIER_RETURN_IF_ERROR(Parse(bytes, message));
      return upload_.Add(message);
    }));
  }

  absl::Status Commit() {
    VERNIER_RETURN_IF_ERROR(call_->origin().Check(Clock::now()));
    return upload_.Commit(
        [self = shared_from_this()](const auto& response) { FinishWith(*self->call_, response); });
  }

  void FinishUnless(const absl::Status& status) {
    if (status.ok()) return;
    finished_ = true;
    call_->Finish(ToGrpc(status));
  }

  const std::shared_ptr<Call> call_;  // First, so that the call counts until all else is freed.
  std::mutex mutex_;
  Upload upload_;
  bool finished_ = false;
};

}  // namespace vernier::server
