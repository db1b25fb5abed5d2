#include "server/rpc/listener.h"

#include <utility>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/descriptor.pb.h"
#include "server/rpc/errors.h"

namespace vernier::server {
namespace {

// For each method and thread. With none waiting, gRPC takes a slower path under a global lock.
constexpr int kWaitingCalls = 4;

}  // namespace

Listener::Listener(Runtime& runtime, std::vector<Method> methods) : runtime_(runtime) {
  const google::protobuf::ServiceDescriptor& service =
      *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(
          v1::VernierService::service_full_name());
  for (Method& method : methods) {
    const google::protobuf::MethodDescriptor& form = *service.FindMethodByName(method.name);
    MarkMethodRaw(form.index());
    const bool reads =
        form.options().idempotency_level() == google::protobuf::MethodOptions::NO_SIDE_EFFECTS;
    CallKind kind = {method.name, reads ? Role::kRead : Role::kWrite,
                     runtime.meters.calls[method.name]};
    routes_.push_back({std::move(method), std::move(kind), form.index(), form.client_streaming()});
  }
}

void Listener::Register(grpc::ServerBuilder& builder) {
  builder.RegisterService(this);
  queue_ = builder.AddCompletionQueue();
}

void Listener::Start(int threads) {
  open_ = {queue_.get(), [](grpc::ServerCompletionQueue* queue) { queue->Shutdown(); }};
  for (const Route& route : routes_) {
    for (int i = 0; i < threads * kWaitingCalls; ++i) Listen(route, open_);
  }
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this] {
      void* tag = nullptr;
      for (bool ok = false; queue_->Next(&tag, &ok);) {
        static_cast<Call::Operation*>(tag)->Complete(ok);
      }
    });
  }
}

void Listener::Stop() {
  open_.reset();
  threads_.clear();
}

void Listener::Listen(const Route& route, std::shared_ptr<grpc::ServerCompletionQueue> queue) {
  const auto call = std::make_shared<Call>(runtime_, route.kind, std::move(queue));
  void* tag = call->Await([this, &route, &arrived = *call](bool ok) {
    if (!ok) return;  // The server is shutting down.
    Listen(route, arrived.queue_);
    absl::Status allowed = arrived.Authorize();
    if (route.kind.role == Role::kWrite && runtime_.catalog.following()) {
      allowed.Update(Error(v1::ERROR_REASON_READ_ONLY,
                           "This server is a read replica; send writes to the writer."));
    }
    if (allowed.ok()) {
      route.method.serve(arrived.shared_from_this());
    } else {
      arrived.Finish(ToGrpc(allowed));
    }
  });
  // gRPC tells methods apart only by whether it reads their request before it announces the call.
  if (route.client_streams) {
    RequestAsyncBidiStreaming(route.index, &call->context_, &call->stream_, queue_.get(),
                              queue_.get(), tag);
  } else {
    RequestAsyncServerStreaming(route.index, &call->context_, &call->message_, &call->stream_,
                                queue_.get(), queue_.get(), tag);
  }
}

}  // namespace vernier::server
