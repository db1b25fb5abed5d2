// Drives a Reply: its slices through the scheduler, and its parts towards the client.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "server/out_of_memory.h"
#include "server/rpc/errors.h"
#include "server/rpc/matrix_reply.h"
#include "server/rpc/neighbor_reply.h"
#include "server/rpc/reduce_reply.h"
#include "server/rpc/reply.h"
#include "server/rpc/runtime.h"
#include "server/status_macros.h"

namespace vernier::server {

// Sends one part while the next is computed, and computes no further ahead than that, so a client
// that stops reading stops the work. No thread waits for it. A subclass carries the messages.
//
// Two activities run side by side, each on whichever thread brought its last event: computing,
// which owns `reply_`, and writing, which owns `sending_`. The mutex guards only the handover.
template <typename Response>
class Responder : public std::enable_shared_from_this<Responder<Response>> {
 public:
  using Thread = Scheduler::Thread;

  // Keeps `owner` until all its own memory is freed. Follow with exactly one of the Start calls.
  Responder(Runtime& runtime, Origin origin, std::shared_ptr<const void> owner)
      : owner_(std::move(owner)), runtime_(runtime), origin_(std::move(origin)) {}
  virtual ~Responder() = default;

  // Sends the reply that Answer makes for a query, or its error. It borrows `request`.
  template <typename Request>
  void StartAnswer(const Request& request, Thread thread) {
    const absl::Status started = CatchOutOfMemory([&]() -> absl::Status {
      VERNIER_RETURN_IF_ERROR(OperandFields(request).Classify(origin_));
      VERNIER_RETURN_IF_ERROR(runtime_.CheckRoomToReply());
      if (OperandFields(request).Blocks(runtime_.catalog)) {
        runtime_.preparers.Post(
            [self = this->shared_from_this(), &request] { self->Open(request, Thread::kSpare); },
            origin_.connection);
      } else {
        Open(request, thread);
      }
      return absl::OkStatus();
    });
    if (!started.ok()) End(started);
  }

  // Sends a reply that is not a query's, or its error.
  void StartReply(ReplyOr<Response> reply, Thread thread = Thread::kBusy) {
    if (!reply.ok()) return End(reply.status());
    reply_ = *std::move(reply);
    Advance(std::unique_lock(mutex_), thread);
  }

  // Sends a reply that needs no device.
  void StartSending(Part<Response> whole) {
    ready_.part = std::move(whole);
    Advance(std::unique_lock(mutex_));
  }

 protected:
  Runtime& runtime() const { return runtime_; }

  // Passes `message` on, and may change it. Then runs `sent` when the client has room for another,
  // or with false if it is gone. `sent` is null for the last message. Does nothing if it throws.
  virtual void Send(Response& message, std::function<void(bool ok)> sent) = 0;
  // Ends a reply that has had no last message. Unless the client is gone, all that was computed
  // before a failure has been sent.
  virtual void End(const absl::Status& status) = 0;

 private:
  struct Held {
    Budget::Lease lease;
    Part<Response> part;
  };

  template <typename Request>
  void Open(const Request& request, Thread thread) {
    StartReply(CatchOutOfMemory([&]() -> ReplyOr<Response> {
                 VERNIER_RETURN_IF_ERROR(origin_.Check(Clock::now()));
                 return Answer(request, runtime_.resources);
               }),
               thread);
  }

  // Starts whichever activities can start.
  void Advance(std::unique_lock<std::mutex> lock, Thread thread = Thread::kBusy) {
    if (!writing_ && !sending_.part && ready_.part) sending_ = std::exchange(ready_, {});
    const bool vacant = !computing_ && !ready_.part;
    const bool finished = vacant && (!status_.ok() || !reply_ || reply_->done());
    const bool compute = vacant && !finished;
    const bool write = !writing_ && (sending_.part || finished);
    const absl::Status status = status_;
    computing_ |= compute;
    writing_ |= write;
    lock.unlock();

    if (compute) {
      const absl::Status submitted = CatchOutOfMemory([&] { return Compute(thread); });
      if (!submitted.ok()) OnComputed(submitted);
    }
    if (!write) return;
    if (!sending_.part && (introduced_ || !status.ok())) return End(status);
    const absl::Status written = CatchOutOfMemory([&] { return Write(finished && status.ok()); });
    if (!written.ok()) OnWritten(written);
  }

  absl::Status Compute(Thread thread) {
    ready_.lease.reset();  // Of a slice that gave nothing to send.
    Slice slice = reply_->Next(runtime_.Window());
    ready_.lease = runtime_.replies.Overdraw(slice.bytes);
    const auto delay = runtime_.scheduler.Submit(
        {std::move(slice), origin_, std::exchange(resumes_, true),
         [self = this->shared_from_this()](auto outcome) { self->OnComputed(std::move(outcome)); }},
        thread);
    return delay ? Overloaded(*delay) : absl::OkStatus();
  }

  void OnComputed(absl::StatusOr<Outcome> outcome) {
    absl::StatusOr<Part<Response>> part =
        outcome.ok() ? CatchOutOfMemory([&] { return reply_->Accept(*std::move(outcome)); })
                     : outcome.status();
    std::unique_lock lock(mutex_);
    computing_ = false;
    status_.Update(part.status());
    if (status_.ok()) ready_.part = *std::move(part);
    Advance(std::move(lock));
  }

  // If `finished`, no part comes after the one being sent.
  absl::Status Write(bool finished) {
    Response message;
    if (!std::exchange(introduced_, true) && reply_) reply_->Introduce(message);
    if (sending_.part && !sending_.part(message)) sending_ = {};
    if (finished && !sending_.part) {
      Send(message, nullptr);
    } else {
      Send(message, [self = this->shared_from_this()](bool ok) {
        self->OnWritten(ok ? absl::OkStatus() : absl::CancelledError());
      });
    }
    return absl::OkStatus();
  }

  void OnWritten(const absl::Status& status) {
    std::unique_lock lock(mutex_);
    writing_ = false;
    if (!status.ok()) {
      status_ = status;
      sending_ = {};
      ready_.part = nullptr;
    }
    Advance(std::move(lock));
  }

  const std::shared_ptr<const void> owner_;
  Runtime& runtime_;
  Origin origin_;
  std::unique_ptr<Reply<Response>> reply_;
  bool resumes_ = false;

  std::mutex mutex_;
  absl::Status status_;
  bool computing_ = false;
  bool writing_ = false;  // Stays so after the last message, or End.
  Held ready_;            // The next part. Its lease is taken when its slice starts.

  Held sending_;
  bool introduced_ = false;
};

}  // namespace vernier::server
