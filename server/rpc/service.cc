#include "server/rpc/service.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "server/quote.h"
#include "server/rpc/errors.h"
#include "server/rpc/reply_stream.h"
#include "server/rpc/schema.h"
#include "server/rpc/upload_stream.h"
#include "server/status_macros.h"
#include "spdlog/spdlog.h"
#include "vernier/v1/service.grpc.pb.h"

namespace vernier::server {
namespace {

using Context = grpc::CallbackServerContext;

template <typename Body>
grpc::ServerUnaryReactor* Unary(Context* context, const Body& body) {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  reactor->Finish(ToGrpc(body()));
  return reactor;
}

Part<v1::ListSetsResponse> Describe(const std::vector<Catalog::Version>& versions) {
  std::vector<v1::PointSet> sets;  // Unlike the versions, these keep no points resident.
  sets.reserve(versions.size());
  for (const Catalog::Version& version : versions) sets.push_back(ToProto(*version));
  return [sets = std::move(sets), next = size_t{0}](v1::ListSetsResponse& message) mutable {
    constexpr int64_t kFraming = 4;
    for (int64_t room = kMessagePayload; next < sets.size(); ++next) {
      room -= static_cast<int64_t>(sets[next].ByteSizeLong()) + kFraming;
      if (room < 0) return true;
      *message.add_sets() = std::move(sets[next]);
    }
    return false;
  };
}

class Service final : public v1::VernierService::CallbackService {
 public:
  explicit Service(Runtime& runtime) : runtime_(runtime) {}

  grpc::ServerUnaryReactor* CreateSet(Context* context, const v1::CreateSetRequest* request,
                                      v1::CreateSetResponse* response) override {
    return Unary(context, [&]() -> absl::Status {
      VERNIER_ASSIGN_OR_RETURN(Schema schema, ParseSchema(*request));
      VERNIER_ASSIGN_OR_RETURN(const auto set, runtime_.catalog.Create(std::move(schema)));
      spdlog::info("Created the set {}", Quote(request->name()));
      *response->mutable_set() = ToProto(*set);
      return absl::OkStatus();
    });
  }

  grpc::ServerUnaryReactor* GetSet(Context* context, const v1::GetSetRequest* request,
                                   v1::GetSetResponse* response) override {
    return Unary(context, [&]() -> absl::Status {
      VERNIER_ASSIGN_OR_RETURN(const auto set, runtime_.catalog.Find(request->name()));
      *response->mutable_set() = ToProto(*set, Parameters::kInclude);
      return absl::OkStatus();
    });
  }

  grpc::ServerWriteReactor<v1::ListSetsResponse>* ListSets(
      Context* context, const v1::ListSetsRequest* /*request*/) override {
    auto* stream = new ReplyStream<v1::ListSetsResponse>(*context, runtime_);
    stream->StartSending(Describe(runtime_.catalog.List()));
    return stream;
  }

  grpc::ServerUnaryReactor* DeleteSet(Context* context, const v1::DeleteSetRequest* request,
                                      v1::DeleteSetResponse* /*response*/) override {
    return Unary(context, [&]() -> absl::Status {
      VERNIER_RETURN_IF_ERROR(runtime_.catalog.Delete(request->name()));
      spdlog::info("Deleted the set {}", Quote(request->name()));
      return absl::OkStatus();
    });
  }

  grpc::ServerReadReactor<v1::WritePointsRequest>* WritePoints(
      Context* context, v1::WritePointsResponse* response) override {
    return new UploadStream(*context, runtime_, *response);
  }

  grpc::ServerWriteReactor<v1::NearestResponse>* Nearest(
      Context* context, const v1::NearestRequest* request) override {
    return Query<v1::NearestResponse>(context, request);
  }

  grpc::ServerWriteReactor<v1::RadiusResponse>* Radius(Context* context,
                                                       const v1::RadiusRequest* request) override {
    return Query<v1::RadiusResponse>(context, request);
  }

  grpc::ServerWriteReactor<v1::MatrixResponse>* Matrix(Context* context,
                                                       const v1::MatrixRequest* request) override {
    return Query<v1::MatrixResponse>(context, request);
  }

  grpc::ServerWriteReactor<v1::ReduceResponse>* Reduce(Context* context,
                                                       const v1::ReduceRequest* request) override {
    return Query<v1::ReduceResponse>(context, request);
  }

 private:
  template <typename Response, typename Request>
  ReplyStream<Response>* Query(Context* context, const Request* request) {
    auto* stream = new ReplyStream<Response>(*context, runtime_);
    stream->StartAnswer(*request);
    return stream;
  }

  Runtime& runtime_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(Runtime& runtime) {
  return std::make_unique<Service>(runtime);
}

}  // namespace vernier::server
