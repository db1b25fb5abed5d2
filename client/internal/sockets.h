// A client's gRPC channels to one server.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/internal/address.h"
#include "client/internal/credentials.h"
#include "grpcpp/channel.h"
#include "grpcpp/client_context.h"
#include "vernier/v1/service.grpc.pb.h"

namespace vernier::internal {

using Stub = v1::VernierService::Stub;

// One channel is parsed by one thread at a time, at about 1.4 GB/s. Thread-safe.
class Sockets {
 public:
  Sockets(Target target, int count, std::shared_ptr<Credentials> credentials);

 private:
  friend class Call;

  struct Link {
    std::shared_ptr<const Credentials::Contents> made_from;
    std::shared_ptr<grpc::Channel> channel;
    std::unique_ptr<Stub> stub;
  };

  struct alignas(64) Socket {
    std::atomic<int> calls = 0;
    std::mutex mutex;
    std::shared_ptr<const Link> link;  // Null until first use.
  };

  std::shared_ptr<const Link> LinkOf(Socket& socket,
                                     const std::shared_ptr<const Credentials::Contents>& files);

  Target target_;
  std::shared_ptr<Credentials> credentials_;
  absl::Status refusal_;  // Of a token that others could read on its way.
  std::vector<Socket> sockets_;
};

// The context of one call, on the first of the sockets that have the fewest. If the credentials
// cannot be used it is cancelled before it starts, and Translate says why.
class Call {
 public:
  Call(std::shared_ptr<Sockets> sockets, absl::Time deadline);
  ~Call() { --socket().calls; }

  int index() const { return index_; }
  grpc::Channel& channel() const { return *link_->channel; }
  Stub& stub() const { return *link_->stub; }
  grpc::ClientContext* context() { return &context_; }

  // Keeps what the server said, and puts gRPC's own failures in the user's terms.
  absl::Status Translate(const grpc::Status& status) const;

 private:
  Sockets::Socket& socket() const { return sockets_->sockets_[index_]; }
  const absl::Status& refusal() const {
    return sockets_->refusal_.ok() ? files_->status : sockets_->refusal_;
  }

  std::shared_ptr<Sockets> sockets_;
  int index_ = 0;
  std::shared_ptr<const Credentials::Contents> files_;
  std::shared_ptr<const Sockets::Link> link_;
  grpc::ClientContext context_;
};

}  // namespace vernier::internal
