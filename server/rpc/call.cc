#include "server/rpc/call.h"

#include <chrono>
#include <cstddef>
#include <new>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "grpcpp/support/proto_buffer_reader.h"
#include "grpcpp/support/slice.h"
#include "server/rpc/errors.h"
#include "server/status_macros.h"
#include "server/telemetry/log.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

uint64_t ConnectionOf(const grpc::ServerContext& context) {
  return std::hash<std::string>()(context.peer());
}

Clock::time_point ToSteady(std::chrono::system_clock::time_point deadline) {
  const auto left = deadline - std::chrono::system_clock::now();
  return DeadlineAfter(std::chrono::duration_cast<std::chrono::microseconds>(left), Clock::now());
}

}  // namespace

Call::Call(Runtime& runtime, const CallKind& kind,
           std::shared_ptr<grpc::ServerCompletionQueue> queue)
    : queue_(std::move(queue)), runtime_(runtime), kind_(kind) {}

Call::~Call() {
  if (!ticket_) return;  // It never came.
  const Clock::time_point now = Clock::now();
  const grpc::StatusCode code = FinalCode(now);
  kind_.outcomes.Add(code, now - arrived_);
  if (!spdlog::should_log(spdlog::level::debug)) return;
  CatchOutOfMemory([&] {
    const std::string name = CodeName(code);
    const std::string peer = context_.peer();
    const double seconds = std::chrono::duration<double>(now - arrived_).count();
    const LogFields fields(
        {{"method", kind_.method}, {"code", name}, {"peer", peer}, {"seconds", seconds}});
    spdlog::debug("{} from {}: {} in {:.3f} ms", kind_.method, peer, name, seconds * 1e3);
    return absl::OkStatus();
  }).IgnoreError();
}

// A client that gave up has not seen the OK that came later.
grpc::StatusCode Call::FinalCode(Clock::time_point now) const {
  const bool abandoned = code_ == grpc::CANCELLED || (code_ == grpc::OK && stop_.stop_requested());
  if (!abandoned) return code_;
  return now >= origin_.deadline ? grpc::DEADLINE_EXCEEDED : grpc::CANCELLED;
}

grpc::ByteBuffer Call::TakeMessage() {
  grpc::ByteBuffer taken;
  taken.Swap(&message_);
  return taken;
}

void Call::Read(Wait wait, Continuation then) {
  stream_.Read(&message_, Begin(reading_, std::move(then), wait == Wait::kBounded));
}

void Call::Write(const grpc::ByteBuffer& bytes, Continuation then) {
  stream_.Write(bytes, BeginWrite(bytes, std::move(then)));
}

void Call::WriteAndFinish(const grpc::ByteBuffer& bytes) {
  code_ = grpc::OK;
  stream_.WriteAndFinish(bytes, {}, grpc::Status::OK, BeginWrite(bytes, nullptr));
}

void Call::Finish(const grpc::Status& status) {
  code_ = status.error_code();
  stream_.Finish(status, Begin(writing_, nullptr, /*bounded=*/true));
}

Call::Operation* Call::Begin(Operation& operation, Continuation then, bool bounded) {
  operation.call = shared_from_this();
  operation.then = std::move(then);
  operation.bounded = bounded;
  if (bounded) ticket_->StartWaiting();
  return &operation;
}

Call::Operation* Call::BeginWrite(const grpc::ByteBuffer& bytes, Continuation then) {
  writing_.lease = runtime_.replies.Overdraw(static_cast<int64_t>(bytes.Length()));
  return Begin(writing_, std::move(then), /*bounded=*/true);
}

void Call::Operation::Complete(bool ok) {
  const std::shared_ptr<Call> owner = std::move(call);
  const Continuation next = std::exchange(then, nullptr);
  lease.reset();
  if (bounded) owner->ticket_->StopWaiting();
  try {
    if (next) next(ok);
  } catch (const std::bad_alloc&) {
    owner->context_.TryCancel();
  }
}

Call::Operation* Call::Await(Continuation then) {
  Continuation arrived = [this, then = std::move(then)](bool ok) {
    OnArrived(ok);
    then(ok);
  };
  context_.AsyncNotifyWhenDone(Begin(ending_, [this](bool /*ok*/) { OnEnded(); }));
  return Begin(reading_, std::move(arrived));
}

void Call::OnArrived(bool ok) {
  if (!ok) {
    ending_ = {};  // gRPC does not report the end of a call that never began.
    return;
  }
  arrived_ = Clock::now();
  ticket_.emplace(runtime_.calls, [this] { context_.TryCancel(); });
  origin_ = {.connection = ConnectionOf(context_),
             .deadline = ToSteady(context_.deadline()),
             .stop = stop_.get_token()};
}

absl::Status Call::Authorize() {
  if (!runtime_.security.has_tokens()) return absl::OkStatus();
  const auto [first, last] = context_.client_metadata().equal_range(Tokens::kHeader);
  const std::string_view header =
      first == last ? "" : std::string_view(first->second.data(), first->second.size());
  VERNIER_ASSIGN_OR_RETURN(revoked_, runtime_.security.tokens().Check(header, kind_.role));
  return absl::OkStatus();
}

// This may run before OnArrived, or beside it.
void Call::OnEnded() {
  if (!context_.IsCancelled()) return;
  stop_.request_stop();
  runtime_.scheduler.Withdraw(ConnectionOf(context_));
}

grpc::Status Revoked() {
  return {grpc::UNAVAILABLE, "The call's token has been revoked; call again with a current one."};
}

absl::Status Parse(grpc::ByteBuffer bytes, google::protobuf::MessageLite& message) {
  if (bytes.Valid()) {
    grpc::ProtoBufferReader reader(&bytes);
    if (message.ParseFromZeroCopyStream(&reader)) return absl::OkStatus();
  }
  return InvalidField("The request is not an encoded ", message.GetTypeName(), ".");
}

grpc::ByteBuffer Serialize(const google::protobuf::MessageLite& message) {
  const size_t size = message.ByteSizeLong();
  auto* bytes = new uint8_t[size];
  std::ignore = message.SerializeWithCachedSizesToArray(bytes);
  const grpc::Slice slice(bytes, size, [](void* sent) { delete[] static_cast<uint8_t*>(sent); });
  return {&slice, 1};
}

}  // namespace vernier::server
