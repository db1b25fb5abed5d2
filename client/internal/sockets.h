// A client's gRPC channels to one server.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "grpcpp/channel.h"
#include "grpcpp/client_context.h"
#include "vernier/v1/service.grpc.pb.h"

namespace vernier::internal {

using Stub = v1::VernierService::Stub;

// One channel is parsed by one thread at a time, at about 1.4 GB/s. Thread-safe.
class Sockets {
 public:
  Sockets(std::string address, int count);

 private:
  friend class Call;

  struct alignas(64) Socket {
    std::shared_ptr<grpc::Channel> channel;
    std::unique_ptr<Stub> stub;
    std::atomic<int> calls = 0;
  };

  std::string address_;
  std::vector<Socket> sockets_;
};

// The context of one call, on the first of the sockets that have the fewest.
class Call {
 public:
  Call(std::shared_ptr<Sockets> sockets, absl::Time deadline);
  ~Call() { --socket().calls; }

  int index() const { return index_; }
  grpc::Channel& channel() const { return *socket().channel; }
  Stub& stub() const { return *socket().stub; }
  grpc::ClientContext* context() { return &context_; }

  // Keeps what the server said, and puts gRPC's own failures in the user's terms.
  absl::Status Translate(const grpc::Status& status) const;

 private:
  Sockets::Socket& socket() const { return sockets_->sockets_[index_]; }

  std::shared_ptr<Sockets> sockets_;
  int index_ = 0;
  grpc::ClientContext context_;
};

}  // namespace vernier::internal
