// Takes the calls of VernierService from gRPC.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "grpcpp/completion_queue.h"
#include "grpcpp/server_builder.h"
#include "server/rpc/call.h"
#include "server/rpc/runtime.h"
#include "vernier/v1/service.grpc.pb.h"

namespace vernier::server {

struct Method {
  std::string name;  // As in service.proto.
  // Must see to it that the call is finished, and must not wait for a write or for its client. If
  // the client does not stream, Call::TakeMessage has the request.
  std::function<void(const std::shared_ptr<Call>&)> serve;
};

// All its threads share one completion queue, so the thread that reads a request from its socket
// also serves it. The callback API would hand each event to another thread.
class Listener : private v1::VernierService::Service {
 public:
  // Any other method is UNIMPLEMENTED. One that service.proto does not mark NO_SIDE_EFFECTS needs
  // the role to write.
  Listener(Runtime& runtime, std::vector<Method> methods);

  // In this order: Register, build the server, Start, shut the server down, Stop.
  void Register(grpc::ServerBuilder& builder);
  void Start(int threads);
  void Stop();  // Waits until every call is gone.

 private:
  struct Route {
    Method method;
    CallKind kind;
    int index;
    bool client_streams;
  };

  void Listen(const Route& route, std::shared_ptr<grpc::ServerCompletionQueue> queue);

  Runtime& runtime_;
  std::vector<Route> routes_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  // Nothing may be started on a queue that is shut down, so the last call to let go does that.
  std::shared_ptr<grpc::ServerCompletionQueue> open_;
  std::vector<std::jthread> threads_;
};

}  // namespace vernier::server
