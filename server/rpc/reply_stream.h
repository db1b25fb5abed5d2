// Carries a reply on a call of its own.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "server/out_of_memory.h"
#include "server/rpc/call.h"
#include "server/rpc/errors.h"
#include "server/rpc/parse_budget.h"
#include "server/rpc/responder.h"
#include "server/status_macros.h"

namespace vernier::server {

template <typename Request, typename Response>
class ReplyStream final : public Responder<Response> {
 public:
  // Admits `call` and parses its request. If either fails, it finishes the call and returns null.
  static std::shared_ptr<ReplyStream> Accept(const std::shared_ptr<Call>& call) {
    auto stream = std::make_shared<ReplyStream>(call);
    const absl::Status status = CatchOutOfMemory([&] { return stream->Receive(); });
    if (status.ok()) return stream;
    stream->End(status);
    return nullptr;
  }

  explicit ReplyStream(const std::shared_ptr<Call>& call)
      : Responder<Response>(call->runtime(), call->origin(), call), call_(*call) {}

  const Request& request() const { return request_; }

 private:
  absl::Status Receive() {
    VERNIER_RETURN_IF_ERROR(call_.Admit());
    const grpc::ByteBuffer bytes = call_.TakeMessage();
    VERNIER_ASSIGN_OR_RETURN(
        lease_, ReserveToParse(bytes, *Request::descriptor(), this->runtime().staging));
    return Parse(bytes, request_);
  }

  void Send(Response& message, std::function<void(bool)> sent) override {
    if (!sent) return call_.WriteAndFinish(Serialize(message));
    call_.Write(Serialize(message), std::move(sent));
  }

  void End(const absl::Status& status) override { call_.Finish(ToGrpc(status)); }

  Call& call_;
  Budget::Lease lease_;
  Request request_;
};

}  // namespace vernier::server
