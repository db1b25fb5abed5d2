#include "server/rpc/pipeline.h"

#include <utility>

#include "server/out_of_memory.h"
#include "server/rpc/errors.h"

namespace vernier::server {
namespace {

constexpr int kMaxParsing = 4;
// Each holds a window of results, so one stream must not start all that it is sent.
constexpr int kMaxRunning = 1024;
constexpr int64_t kMaxUnsentBytes = 4 << 20;

grpc::Status Stopping() { return {grpc::UNAVAILABLE, "The server is stopping."}; }

}  // namespace

void Pipeline::Start() {
  if (const absl::Status admitted = call_->Admit(); !admitted.ok()) {
    Close(ToGrpc(admitted));
    return;
  }
  const auto closer = [weak = weak_from_this()](grpc::Status (*why)()) {
    return [weak, why] {
      if (const auto self = weak.lock()) self->Close(why());
    };
  };
  // The client has no reason to end an idle stream, which would hold the server for its grace.
  on_draining_.emplace(call_->runtime().draining.get_token(), closer(Stopping));
  on_revoked_.emplace(call_->revoked(), closer(Revoked));
  Advance(Lock(mutex_));
}

void Pipeline::Send(const std::vector<grpc::Slice>& messages, Call::Continuation sent) {
  std::list<Piece> pieces;
  int64_t bytes = 0;
  for (const grpc::Slice& message : messages) {
    const auto size = static_cast<int64_t>(message.size());
    pieces.push_back({message, call_->runtime().replies.Overdraw(size)});
    bytes += size;
  }
  pieces.back().sent = std::move(sent);

  Lock lock(mutex_);
  unsent_.splice(unsent_.end(), pieces);
  unsent_bytes_ += bytes;
  Advance(std::move(lock));
}

void Pipeline::Retire(Starters successors) {
  Lock lock(mutex_);
  waiting_.splice(waiting_.begin(), successors);
  --running_;
  StartWaiting(std::move(lock));
}

void Pipeline::Close(const grpc::Status& status) {
  Lock lock(mutex_);
  if (!ending_ || ending_->ok()) ending_ = status;
  Advance(std::move(lock));
}

void Pipeline::OnRead(bool ok) {
  const grpc::ByteBuffer bytes = call_->TakeMessage();
  Lock lock(mutex_);
  reading_ = false;
  if (!ok && !ending_) ending_ = grpc::Status::OK;
  if (ending_) {
    Advance(std::move(lock));
    return;
  }
  ++parsing_;
  Advance(std::move(lock));

  absl::StatusOr<Starters> starters =
      CatchOutOfMemory([&] { return reader_(shared_from_this(), bytes); });
  if (!starters.ok()) Close(ToGrpc(starters.status()));
  Starters fresh = std::move(starters).value_or(Starters());
  lock = Lock(mutex_);
  --parsing_;
  if (fresh.size() == 1 && waiting_.empty() && HasRoom()) {
    ++running_;
    Advance(std::move(lock));
    Run(std::move(fresh.front()), Scheduler::Thread::kSpare);
    return;
  }
  waiting_.splice(waiting_.end(), fresh);
  StartWaiting(std::move(lock));
}

void Pipeline::OnWritten(bool ok) {
  std::list<Piece> pieces = std::exchange(sending_, {});
  Lock lock(mutex_);
  writing_ = false;
  if (!ok) ending_ = grpc::Status::CANCELLED;
  Advance(std::move(lock));  // The next write makes room.
  StartWaiting(Lock(mutex_));
  for (const Piece& piece : pieces) {
    if (piece.sent) piece.sent(ok);
  }
}

bool Pipeline::HasRoom() const { return running_ < kMaxRunning && unsent_bytes_ < kMaxUnsentBytes; }

// Starts whichever of reading, writing and finishing can start.
void Pipeline::Advance(Lock lock) {
  const bool read =
      !reading_ && !ending_ && parsing_ < kMaxParsing && waiting_.empty() && HasRoom();
  const bool write = !writing_ && !unsent_.empty();
  std::optional<grpc::Status> finish;
  if (!writing_ && !write && parsing_ == 0 && waiting_.empty() && running_ == 0) finish = ending_;
  reading_ |= read;
  writing_ |= write || finish;
  for (int64_t room = kMaxMessageBytes; write && !unsent_.empty();) {
    const auto size = static_cast<int64_t>(unsent_.front().bytes.size());
    if (size > room) break;
    room -= size;
    unsent_bytes_ -= size;
    sending_.splice(sending_.end(), unsent_, unsent_.begin());
  }
  lock.unlock();

  if (read) {
    call_->Read(Call::Wait::kForever, [self = shared_from_this()](bool ok) { self->OnRead(ok); });
  }
  if (write && !CatchOutOfMemory([&] { return Write(); }).ok()) OnWritten(false);
  if (finish) call_->Finish(*finish);
}

// Encoded messages laid end to end are the encoding of one message with all their answers.
absl::Status Pipeline::Write() {
  std::vector<grpc::Slice> slices;
  for (Piece& piece : sending_) {
    slices.push_back(std::move(piece.bytes));
    piece.lease.reset();  // The call counts them from here on.
  }
  call_->Write({slices.data(), slices.size()},
               [self = shared_from_this()](bool ok) { self->OnWritten(ok); });
  return absl::OkStatus();
}

// Starts the queries that wait, as far as there is room, and then advances.
void Pipeline::StartWaiting(Lock lock) {
  // A query that fails at once comes back here, and must not nest the next one within itself.
  if (!std::exchange(starting_, true)) {
    while (!waiting_.empty() && HasRoom()) {
      Starters next;
      next.splice(next.end(), waiting_, waiting_.begin());
      ++running_;
      lock.unlock();
      Run(std::move(next.front()), Scheduler::Thread::kBusy);
      lock.lock();
    }
    starting_ = false;
  }
  Advance(std::move(lock));
}

void Pipeline::Run(Starter starter, Scheduler::Thread thread) {
  const absl::Status started = CatchOutOfMemory([&] {
    std::exchange(starter, nullptr)(thread);
    return absl::OkStatus();
  });
  if (started.ok()) return;
  Close(ToGrpc(started));
  Retire();
}

}  // namespace vernier::server
