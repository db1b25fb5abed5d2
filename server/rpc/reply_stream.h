// Carries a Reply to its client.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "server/rpc/errors.h"
#include "server/rpc/matrix_reply.h"
#include "server/rpc/neighbor_reply.h"
#include "server/rpc/reduce_reply.h"
#include "server/rpc/reply.h"
#include "server/rpc/runtime.h"

namespace vernier::server {

// Sends one part while the next is computed, and computes no further ahead than that, so a client
// that stops reading stops the work. No thread waits for it. It deletes itself when the call ends.
//
// Two activities run side by side, each on whichever thread brought its last event: computing,
// which owns `reply_`, and writing, which owns `sending_` and `message_`. The mutex guards only the
// handover. The call is finished when neither is under way, so nothing outlives the stream.
template <typename Response>
class ReplyStream final : public grpc::ServerWriteReactor<Response> {
 public:
  // Follow with exactly one of the two Start calls.
  ReplyStream(grpc::CallbackServerContext& context, Runtime& runtime)
      : ticket_(runtime.calls, [&context] { context.TryCancel(); }), runtime_(runtime) {}

  // Sends the reply that Answer makes for a query, or its error.
  template <typename Request>
  void StartAnswer(const Request& request) {
    if (const absl::Status admitted = ticket_.Admit(); !admitted.ok()) return End(admitted);
    absl::StatusOr<Budget::Lease> lease = runtime_.staging.Reserve(request.ByteSizeLong());
    if (!lease.ok()) return End(lease.status());
    request_lease_ = *std::move(lease);

    const auto begin = [this, &request] {
      if (stop_.stop_requested()) return End(absl::CancelledError());
      ReplyOr<Response> reply =
          CatchOutOfMemory([&] { return Answer(request, runtime_.resources); });
      if (!reply.ok()) return End(reply.status());
      reply_ = *std::move(reply);
      Advance(std::unique_lock(mutex_));
    };
    return OperandFields(request).Blocks() ? runtime_.loaders.Post(begin) : begin();
  }

  // Sends a reply that needs no device.
  void StartSending(Part<Response> whole) {
    status_ = ticket_.Admit();
    ready_.part = std::move(whole);
    Advance(std::unique_lock(mutex_));
  }

 private:
  struct Held {
    Budget::Lease lease;
    Part<Response> part;
  };

  void OnCancel() override { stop_.request_stop(); }
  void OnDone() override { delete this; }

  void OnWriteDone(bool ok) override {
    ticket_.StopWaiting();
    if (!ok) stop_.request_stop();
    std::unique_lock lock(mutex_);
    writing_ = false;
    Advance(std::move(lock));
  }

  void OnComputed(absl::StatusOr<Outcome> outcome) {
    absl::StatusOr<Part<Response>> part =
        outcome.ok() ? reply_->Accept(*std::move(outcome)) : outcome.status();
    std::unique_lock lock(mutex_);
    computing_ = false;
    status_.Update(part.status());
    if (part.ok()) ready_.part = *std::move(part);
    Advance(std::move(lock));
  }

  // Starts whichever activities can start. The stream may be gone when it returns.
  void Advance(std::unique_lock<std::mutex> lock) {
    if (stop_.stop_requested()) status_.Update(absl::CancelledError());
    if (!status_.ok()) {
      if (computing_ || writing_) return;
      lock.unlock();
      return End(status_);
    }
    if (!writing_ && !sending_.part && ready_.part) sending_ = std::exchange(ready_, {});
    const bool vacant = !computing_ && !ready_.part;
    const bool last = vacant && (!reply_ || reply_->done());
    const bool compute = vacant && !last;
    const bool write = !writing_ && (sending_.part || last);
    computing_ |= compute;
    writing_ |= write;
    lock.unlock();
    if (compute) Compute();
    if (write) Write(last);
  }

  void Compute() {
    ready_.lease.reset();  // Of a slice that gave nothing to send.
    Slice slice = reply_->Next(Window());
    ready_.lease = runtime_.replies.Overdraw(slice.bytes);
    runtime_.scheduler.Submit({std::move(slice), stop_.get_token(),
                               [this](auto outcome) { OnComputed(std::move(outcome)); }});
  }

  // A share of the memory that is left, so that stalled streams slow the others but never stop
  // them.
  int64_t Window() const {
    constexpr int64_t kShares = 8;
    constexpr int64_t kMinWindow = 256 << 10;
    return std::min(std::max(runtime_.replies.available() / kShares, kMinWindow),
                    runtime_.resources.slices.window);
  }

  // If `last`, no part comes after the one being sent.
  void Write(bool last) {
    const bool first = !std::exchange(introduced_, true);
    if (!first && !sending_.part) return End(absl::OkStatus());
    message_.Clear();
    if (first && reply_) reply_->Introduce(message_);
    if (sending_.part && !sending_.part(message_)) sending_ = {};
    ticket_.StartWaiting();
    if (last && !sending_.part) return this->StartWriteAndFinish(&message_, {}, grpc::Status::OK);
    this->StartWrite(&message_);
  }

  void End(const absl::Status& status) { this->Finish(ToGrpc(status)); }

  OpenCalls::Ticket ticket_;  // First, so that the call counts until all else is freed.
  Runtime& runtime_;
  std::stop_source stop_;
  Budget::Lease request_lease_;
  std::unique_ptr<Reply<Response>> reply_;

  std::mutex mutex_;
  absl::Status status_;
  bool computing_ = false;
  bool writing_ = false;
  Held ready_;  // The next part. Its lease is taken when its slice starts.

  Held sending_;
  Response message_;
  bool introduced_ = false;
};

}  // namespace vernier::server
