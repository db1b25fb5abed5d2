#include "client/internal/grpc_connection.h"

#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "client/internal/completions.h"
#include "client/internal/sockets.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/sync_stream.h"

namespace vernier::internal {
namespace {

using v1::TaggedAnswer;

// Calls `body` with the request in `query`, its RPC in the blocking and the asynchronous form, and
// the field of an answer that holds its response.
template <typename Body>
auto WithRpcOf(const v1::TaggedQuery& query, const Body& body) {
  if (query.has_nearest()) {
    return body(query.nearest(), &Stub::Nearest, &Stub::PrepareAsyncNearest,
                &TaggedAnswer::mutable_nearest);
  }
  if (query.has_radius()) {
    return body(query.radius(), &Stub::Radius, &Stub::PrepareAsyncRadius,
                &TaggedAnswer::mutable_radius);
  }
  if (query.has_matrix()) {
    return body(query.matrix(), &Stub::Matrix, &Stub::PrepareAsyncMatrix,
                &TaggedAnswer::mutable_matrix);
  }
  return body(query.reduce(), &Stub::Reduce, &Stub::PrepareAsyncReduce,
              &TaggedAnswer::mutable_reduce);
}

template <typename Response>
using Field = Response* (TaggedAnswer::*)();

// Reads each Response as a whole Message, or into a field of one.
template <typename Response, typename Message = Response>
class BlockingReply final : public Connection::Reader<Message> {
 public:
  template <typename Method, typename Request>
  BlockingReply(std::shared_ptr<Sockets> sockets, absl::Time deadline, Method method,
                const Request& request, Field<Response> field = nullptr)
      : call_(std::move(sockets), deadline),
        reader_((call_.stub().*method)(call_.context(), request)),
        field_(field) {}

  ~BlockingReply() override {
    if (finished_) return;
    call_.context()->TryCancel();
    for (Response unread; reader_->Read(&unread);) continue;
    reader_->Finish();
  }

  absl::StatusOr<bool> Read(Message& message) override {
    if constexpr (std::is_same_v<Message, Response>) {
      if (reader_->Read(&message)) return true;
    } else {
      if (reader_->Read((message.*field_)())) return true;
    }
    finished_ = true;
    VERNIER_RETURN_IF_ERROR(call_.Translate(reader_->Finish()));
    return false;
  }

 private:
  Call call_;
  std::unique_ptr<grpc::ClientReader<Response>> reader_;
  Field<Response> field_;
  bool finished_ = false;
};

// Reads a whole reply on a completion thread. It deletes itself when the call ends.
template <typename Response>
class AsyncReply final : public Completion {
 public:
  template <typename Method, typename Request>
  AsyncReply(std::shared_ptr<Sockets> sockets, absl::Time deadline, Method method,
             const Request& request, Field<Response> field, Connection::Fetched done)
      : call_(std::move(sockets), deadline),
        reader_(
            (call_.stub().*method)(call_.context(), request, &CompletionQueueFor(call_.index()))),
        field_(field),
        done_(std::move(done)) {}

  void Start() { reader_->StartCall(tag()); }

  void Complete(bool ok) override {
    if (finishing_) {
      End();
    } else if (ok) {
      if (std::exchange(reading_, true)) (answers_.emplace_back().*field_)()->Swap(&response_);
      reader_->Read(&response_, tag());
    } else {
      finishing_ = true;
      reader_->Finish(&status_, tag());
    }
  }

 private:
  Completion* tag() { return this; }

  void End() {
    const Connection::Fetched done = std::move(done_);
    Connection::WholeReply reply = std::move(answers_);
    if (!status_.ok()) reply = call_.Translate(status_);
    delete this;  // First, so that its socket is free for whatever `done` sends.
    done(std::move(reply));
  }

  Call call_;
  std::unique_ptr<grpc::ClientAsyncReader<Response>> reader_;
  Field<Response> field_;
  Connection::Fetched done_;
  Response response_;
  std::vector<TaggedAnswer> answers_;
  grpc::Status status_;
  bool reading_ = false;
  bool finishing_ = false;
};

class GrpcPipeline final : public Connection::Pipeline {
 public:
  // As the generated stub opens it, but for requests that are serialized already.
  explicit GrpcPipeline(std::shared_ptr<Sockets> sockets)
      : call_(std::move(sockets), absl::InfiniteFuture()),
        stream_(grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, v1::PipelineResponse>::
                    Create(&call_.channel(),
                           {"/vernier.v1.VernierService/Pipeline",
                            grpc::internal::RpcMethod::BIDI_STREAMING},
                           call_.context())) {}

  void Write(const std::string& request) override {
    const grpc::Slice bytes(request);
    const std::scoped_lock lock(writing_);
    if (!finished_) stream_->Write(grpc::ByteBuffer(&bytes, 1));
  }

  absl::StatusOr<bool> Read(v1::PipelineResponse& response) override {
    if (stream_->Read(&response)) return true;
    const std::scoped_lock lock(writing_);
    finished_ = true;
    VERNIER_RETURN_IF_ERROR(call_.Translate(stream_->Finish()));
    return false;
  }

  void Cancel() override { call_.context()->TryCancel(); }

 private:
  Call call_;
  std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, v1::PipelineResponse>> stream_;
  std::mutex writing_;  // Finish may not overlap a write.
  bool finished_ = false;
};

class GrpcConnection final : public Connection {
 public:
  explicit GrpcConnection(std::shared_ptr<Sockets> sockets) : sockets_(std::move(sockets)) {}

  absl::StatusOr<v1::CreateSetResponse> CreateSet(const v1::CreateSetRequest& request,
                                                  absl::Time deadline) const override {
    return Unary(&Stub::CreateSet, request, deadline);
  }
  absl::StatusOr<v1::GetSetResponse> GetSet(const v1::GetSetRequest& request,
                                            absl::Time deadline) const override {
    return Unary(&Stub::GetSet, request, deadline);
  }
  absl::StatusOr<v1::DeleteSetResponse> DeleteSet(const v1::DeleteSetRequest& request,
                                                  absl::Time deadline) const override {
    return Unary(&Stub::DeleteSet, request, deadline);
  }
  absl::StatusOr<v1::DeletePointsResponse> DeletePoints(const v1::DeletePointsRequest& request,
                                                        absl::Time deadline) const override {
    return Unary(&Stub::DeletePoints, request, deadline);
  }
  absl::StatusOr<v1::GetStatsResponse> GetStats(absl::Time deadline) const override {
    return Unary(&Stub::GetStats, v1::GetStatsRequest(), deadline);
  }

  std::unique_ptr<Reader<v1::ListSetsResponse>> ListSets(absl::Time deadline) const override {
    return std::make_unique<BlockingReply<v1::ListSetsResponse>>(
        sockets_, deadline, &Stub::ListSets, v1::ListSetsRequest());
  }

  std::unique_ptr<Reader<v1::ReadPointsResponse>> ReadPoints(const v1::ReadPointsRequest& request,
                                                             absl::Time deadline) const override {
    return std::make_unique<BlockingReply<v1::ReadPointsResponse>>(sockets_, deadline,
                                                                   &Stub::ReadPoints, request);
  }

  absl::StatusOr<v1::WritePointsResponse> WritePoints(const NextWrite& next,
                                                      absl::Time deadline) const override {
    Call call(sockets_, deadline);
    v1::WritePointsResponse response;
    const auto writer = call.stub().WritePoints(call.context(), &response);
    v1::WritePointsRequest request;
    do {
      if (absl::Status failure = next(request); !failure.ok()) {
        call.context()->TryCancel();
        writer->Finish();
        return failure;
      }
    } while (writer->Write(request) && !request.has_commit());
    writer->WritesDone();
    VERNIER_RETURN_IF_ERROR(call.Translate(writer->Finish()));
    // gRPC gives a client stream OK even if its response is missing or cannot be parsed.
    if (!response.has_set()) return Malformed();
    return response;
  }

  std::unique_ptr<Reader<TaggedAnswer>> Start(const v1::TaggedQuery& query,
                                              absl::Time deadline) const override {
    return WithRpcOf(
        query,
        [&]<typename Response>(const auto& request, auto method, auto /*prepare*/,
                               Field<Response> field) -> std::unique_ptr<Reader<TaggedAnswer>> {
          return std::make_unique<BlockingReply<Response, TaggedAnswer>>(sockets_, deadline, method,
                                                                         request, field);
        });
  }

  void Fetch(const v1::TaggedQuery& query, absl::Time deadline, Fetched done) const override {
    WithRpcOf(query, [&]<typename Response>(const auto& request, auto /*method*/, auto prepare,
                                            Field<Response> field) {
      (new AsyncReply<Response>(sockets_, deadline, prepare, request, field, std::move(done)))
          ->Start();
    });
  }

  std::unique_ptr<Pipeline> OpenPipeline() const override {
    return std::make_unique<GrpcPipeline>(sockets_);
  }

  absl::Time Now() const override { return absl::Now(); }

  void After(absl::Duration delay, std::function<void()> action) const override {
    RunAfter(delay, std::move(action));
  }

 private:
  template <typename Request, typename Response>
  absl::StatusOr<Response> Unary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                              Response*),
                                 const Request& request, absl::Time deadline) const {
    Call call(sockets_, deadline);
    Response response;
    VERNIER_RETURN_IF_ERROR(
        call.Translate((call.stub().*method)(call.context(), request, &response)));
    return response;
  }

  std::shared_ptr<Sockets> sockets_;
};

}  // namespace

std::shared_ptr<const Connection> Connect(Target target, int sockets,
                                          std::shared_ptr<Credentials> credentials) {
  return std::make_shared<GrpcConnection>(
      std::make_shared<Sockets>(std::move(target), sockets, std::move(credentials)));
}

}  // namespace vernier::internal

std::shared_ptr<const vernier::Connection> vernier::Connection::Open(
    std::string address, int sockets, const SecurityOptions& security) {
  return internal::Connect({std::move(address)}, sockets,
                           std::make_shared<internal::Credentials>(security));
}
