#include "client/internal/connection.h"

#include <mutex>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "grpc/grpc.h"
#include "grpcpp/client_context.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "vernier/v1/errors.pb.h"
#include "vernier/v1/service.grpc.pb.h"

namespace vernier::internal {
namespace {

using Stub = v1::VernierService::Stub;

absl::Status Translate(const grpc::Status& status, const std::string& address) {
  if (status.ok()) return absl::OkStatus();
  const auto code = static_cast<absl::StatusCode>(status.error_code());

  v1::ErrorStatus details;
  v1::ErrorInfo info;
  if (details.ParseFromString(status.error_details()) && details.details_size() > 0 &&
      info.ParseFromString(details.details(0).value())) {
    absl::Status failure(code, status.error_message());
    failure.SetPayload(kReasonPayload, absl::Cord(info.reason()));
    return failure;
  }

  switch (code) {
    case absl::StatusCode::kUnavailable:
      return {code, absl::StrFormat("no server answers at %s: start vernier-server, or check the "
                                    "address (%s)",
                                    address, status.error_message())};
    case absl::StatusCode::kUnimplemented:
      return {code, absl::StrFormat("the server at %s is not Vernier, or is too old", address)};
    case absl::StatusCode::kDeadlineExceeded:
      return {code, absl::StrFormat("the call to %s did not end within its timeout", address)};
    case absl::StatusCode::kCancelled:
      return {code, absl::StrFormat("the server at %s cancelled the call: it is stopping, or this "
                                    "end paused for longer than its --stall-timeout",
                                    address)};
    default:
      return {code, status.error_message()};
  }
}

void SetDeadline(grpc::ClientContext& context, absl::Time deadline) {
  if (deadline != absl::InfiniteFuture()) context.set_deadline(absl::ToChronoTime(deadline));
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  // Never released: after a blocked write, gRPC 1.51 takes ten seconds to shut itself down.
  static std::once_flag once;
  std::call_once(once, grpc_init);

  grpc::ChannelArguments arguments;
  // Otherwise all the clients of a process share one socket.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Calls fail at once between attempts to reconnect, which by default grow two minutes apart.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // gRPC would send even these to $http_proxy.
  if (address.starts_with("127.") || address.starts_with("localhost:") ||
      address.starts_with("[::1]:")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

template <typename Response>
class GrpcReader final : public Reader<Response> {
 public:
  template <typename Method, typename Request>
  GrpcReader(Stub& stub, Method method, const Request& request, absl::Time deadline,
             std::string address)
      : address_(std::move(address)) {
    SetDeadline(context_, deadline);
    reader_ = (stub.*method)(&context_, request);
  }

  ~GrpcReader() override {
    if (finished_) return;
    context_.TryCancel();
    for (Response unread; reader_->Read(&unread);) continue;
    reader_->Finish();
  }

  absl::StatusOr<bool> Read(Response& response) override {
    if (reader_->Read(&response)) return true;
    finished_ = true;
    VERNIER_RETURN_IF_ERROR(Translate(reader_->Finish(), address_));
    return false;
  }

 private:
  std::string address_;
  grpc::ClientContext context_;  // Keeps the channel alive.
  std::unique_ptr<grpc::ClientReader<Response>> reader_;
  bool finished_ = false;
};

class GrpcConnection final : public Connection {
 public:
  explicit GrpcConnection(std::string address)
      : address_(std::move(address)), stub_(v1::VernierService::NewStub(OpenChannel(address_))) {}

  absl::StatusOr<v1::CreateSetResponse> Call(const v1::CreateSetRequest& request,
                                             absl::Time deadline) const override {
    return Unary(&Stub::CreateSet, request, deadline);
  }
  absl::StatusOr<v1::GetSetResponse> Call(const v1::GetSetRequest& request,
                                          absl::Time deadline) const override {
    return Unary(&Stub::GetSet, request, deadline);
  }
  absl::StatusOr<v1::DeleteSetResponse> Call(const v1::DeleteSetRequest& request,
                                             absl::Time deadline) const override {
    return Unary(&Stub::DeleteSet, request, deadline);
  }

  absl::StatusOr<v1::WritePointsResponse> Write(const NextWrite& next,
                                                absl::Time deadline) const override {
    grpc::ClientContext context;
    SetDeadline(context, deadline);
    v1::WritePointsResponse response;
    const auto writer = stub_->WritePoints(&context, &response);
    v1::WritePointsRequest request;
    do {
      next(request);
    } while (writer->Write(request) && !request.has_commit());
    writer->WritesDone();
    VERNIER_RETURN_IF_ERROR(Translate(writer->Finish(), address_));
    return response;
  }

  Reply<v1::ListSetsResponse> Start(const v1::ListSetsRequest& request,
                                    absl::Time deadline) const override {
    return Streamed<v1::ListSetsResponse>(&Stub::ListSets, request, deadline);
  }
  Reply<v1::NearestResponse> Start(const v1::NearestRequest& request,
                                   absl::Time deadline) const override {
    return Streamed<v1::NearestResponse>(&Stub::Nearest, request, deadline);
  }
  Reply<v1::RadiusResponse> Start(const v1::RadiusRequest& request,
                                  absl::Time deadline) const override {
    return Streamed<v1::RadiusResponse>(&Stub::Radius, request, deadline);
  }
  Reply<v1::MatrixResponse> Start(const v1::MatrixRequest& request,
                                  absl::Time deadline) const override {
    return Streamed<v1::MatrixResponse>(&Stub::Matrix, request, deadline);
  }
  Reply<v1::ReduceResponse> Start(const v1::ReduceRequest& request,
                                  absl::Time deadline) const override {
    return Streamed<v1::ReduceResponse>(&Stub::Reduce, request, deadline);
  }

 private:
  template <typename Request, typename Response>
  absl::StatusOr<Response> Unary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                              Response*),
                                 const Request& request, absl::Time deadline) const {
    grpc::ClientContext context;
    SetDeadline(context, deadline);
    Response response;
    VERNIER_RETURN_IF_ERROR(Translate((*stub_.*method)(&context, request, &response), address_));
    return response;
  }

  template <typename Response, typename Method, typename Request>
  Reply<Response> Streamed(Method method, const Request& request, absl::Time deadline) const {
    return std::make_unique<GrpcReader<Response>>(*stub_, method, request, deadline, address_);
  }

  std::string address_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace

std::shared_ptr<const Connection> Connection::Open(std::string address) {
  return std::make_shared<GrpcConnection>(std::move(address));
}

}  // namespace vernier::internal
