#include "server/rpc/service.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "server/out_of_memory.h"
#include "server/quote.h"
#include "server/rpc/errors.h"
#include "server/rpc/parse_budget.h"
#include "server/rpc/pipeline.h"
#include "server/rpc/read_reply.h"
#include "server/rpc/reply_stream.h"
#include "server/rpc/schema.h"
#include "server/rpc/tagged.h"
#include "server/rpc/upload_stream.h"
#include "server/status_macros.h"
#include "server/telemetry/log.h"
#include "spdlog/spdlog.h"
#include "vernier/v1/stats.pb.h"

namespace vernier::server {
namespace {

absl::Status CreateSet(Runtime& runtime, const v1::CreateSetRequest& request,
                       v1::CreateSetResponse& response) {
  VERNIER_ASSIGN_OR_RETURN(Schema schema, ParseSchema(request));
  VERNIER_ASSIGN_OR_RETURN(const auto set, runtime.catalog.Create(std::move(schema)));
  const LogFields fields({{"set", request.name()}});
  spdlog::info("Created the set {}", Quote(request.name()));
  *response.mutable_set() = ToProto(*set);
  return absl::OkStatus();
}

absl::Status GetSet(Runtime& runtime, const v1::GetSetRequest& request,
                    v1::GetSetResponse& response) {
  VERNIER_ASSIGN_OR_RETURN(const auto set, runtime.catalog.Find(request.name()));
  *response.mutable_set() = ToProto(*set, Parameters::kInclude);
  return absl::OkStatus();
}

absl::Status DeleteSet(Runtime& runtime, const v1::DeleteSetRequest& request,
                       v1::DeleteSetResponse& /*response*/) {
  VERNIER_RETURN_IF_ERROR(runtime.catalog.Delete(request.name()));
  const LogFields fields({{"set", request.name()}});
  spdlog::info("Deleted the set {}", Quote(request.name()));
  return absl::OkStatus();
}

absl::Status GetStats(Runtime& runtime, const v1::GetStatsRequest& /*request*/,
                      v1::GetStatsResponse& response) {
  const Scheduler::Counters counters = runtime.scheduler.counters();
  response.set_device(runtime.resources.engine.Describe());
  response.set_launches(counters.launches);
  response.set_queries(counters.queries);
  std::span<const int64_t> sizes = counters.batch_sizes;
  while (!sizes.empty() && sizes.back() == 0) sizes = sizes.first(sizes.size() - 1);
  response.mutable_batch_sizes()->Add(sizes.begin(), sizes.end());
  response.set_busy_micros(counters.busy / std::chrono::microseconds(1));
  response.set_refused(counters.refused);
  response.set_waiting(counters.waiting);
  response.set_read_only(runtime.catalog.following());
  return absl::OkStatus();
}

template <typename Request>
absl::StatusOr<Budget::Lease> Receive(Call& call, Request& request) {
  const grpc::ByteBuffer bytes = call.TakeMessage();
  VERNIER_ASSIGN_OR_RETURN(Budget::Lease lease,
                           ReserveToParse(bytes, *Request::descriptor(), call.runtime().staging));
  VERNIER_RETURN_IF_ERROR(Parse(bytes, request));
  return lease;
}

// By itself it is served even when no more calls are admitted, as it is brief.
template <typename Request, typename Response>
auto Unary(absl::Status (*handle)(Runtime&, const Request&, Response&)) {
  return [handle](const std::shared_ptr<Call>& call) {
    FinishWith(*call, CatchOutOfMemory([&]() -> absl::StatusOr<Response> {
      Request request;
      Response response;
      VERNIER_ASSIGN_OR_RETURN(const Budget::Lease lease, Receive(*call, request));
      VERNIER_RETURN_IF_ERROR(call->origin().Check(Clock::now()));
      VERNIER_RETURN_IF_ERROR(handle(call->runtime(), request, response));
      return response;
    }));
  };
}

// For a call that waits for the disk.
template <typename Serve>
auto OffTheNetwork(Serve serve) {
  return [serve](const std::shared_ptr<Call>& call) {
    if (const absl::Status admitted = call->Admit(); !admitted.ok()) {
      call->Finish(ToGrpc(admitted));
      return;
    }
    call->runtime().managers.Post([=] { serve(call); });
  };
}

Part<v1::ListSetsResponse> Describe(const std::vector<Catalog::Listed>& listed, Budget& replies) {
  std::vector<v1::PointSet> sets;  // Unlike the versions, these keep no points resident.
  sets.reserve(listed.size());
  int64_t bytes = 0;
  for (const auto& [name, version] : listed) {
    v1::PointSet& set = sets.emplace_back(version.ok() ? ToProto(**version) : v1::PointSet());
    set.set_name(name);
    if (!version.ok()) *set.mutable_error() = ToErrorStatus(version.status());
    bytes += static_cast<int64_t>(set.SpaceUsedLong());
  }
  return [sets = std::move(sets), lease = std::shared_ptr<Budget>(replies.Overdraw(bytes)),
          next = size_t{0}](v1::ListSetsResponse& message) mutable {
    constexpr int64_t kFraming = 4;
    for (int64_t room = kMessagePayload; next < sets.size(); ++next) {
      room -= static_cast<int64_t>(sets[next].ByteSizeLong()) + kFraming;
      if (room < 0) return true;
      *message.add_sets() = std::move(sets[next]);
    }
    return false;
  };
}

void ListSets(const std::shared_ptr<Call>& call) {
  const auto stream = ReplyStream<v1::ListSetsRequest, v1::ListSetsResponse>::Accept(call);
  if (!stream) return;
  Runtime& runtime = call->runtime();
  if (const absl::Status room = runtime.CheckRoomToReply(); room.ok()) {
    stream->StartSending(Describe(runtime.catalog.List(), runtime.replies));
  } else {
    stream->StartReply(room);
  }
}

void WritePoints(const std::shared_ptr<Call>& call) {
  std::make_shared<UploadStream>(call)->Start();
}

void RemovePoints(const std::shared_ptr<Call>& call) {
  const absl::Status status = CatchOutOfMemory([&]() -> absl::Status {
    VERNIER_RETURN_IF_ERROR(call->Admit());
    v1::DeletePointsRequest request;
    VERNIER_ASSIGN_OR_RETURN(const std::shared_ptr<Budget> lease, Receive(*call, request));
    return DeletePoints(request, call->runtime().resources,
                        [call, lease](const auto& response) { FinishWith(*call, response); });
  });
  if (!status.ok()) call->Finish(ToGrpc(status));
}

void ReadPoints(const std::shared_ptr<Call>& call) {
  const auto stream = ReplyStream<v1::ReadPointsRequest, v1::ReadPointsResponse>::Accept(call);
  if (!stream) return;
  call->runtime().preparers.Post(
      [stream, call] {
        stream->StartReply(CatchOutOfMemory([&]() -> ReplyOr<v1::ReadPointsResponse> {
          VERNIER_RETURN_IF_ERROR(call->origin().Check(Clock::now()));
          VERNIER_RETURN_IF_ERROR(call->runtime().CheckRoomToReply());
          return ReadBack(stream->request(), call->runtime().resources);
        }));
      },
      call->origin().connection);
}

template <typename Request, typename Response>
void Query(const std::shared_ptr<Call>& call) {
  if (const auto stream = ReplyStream<Request, Response>::Accept(call)) {
    stream->StartAnswer(stream->request(), Scheduler::Thread::kSpare);
  }
}

void PipeQueries(const std::shared_ptr<Call>& call) {
  std::make_shared<Pipeline>(call, ReadQueries)->Start();
}

}  // namespace

std::vector<Method> Methods() {
  return {{"CreateSet", OffTheNetwork(Unary(CreateSet))},
          {"GetSet", Unary(GetSet)},
          {"ListSets", ListSets},
          {"DeleteSet", OffTheNetwork(Unary(DeleteSet))},
          {"WritePoints", WritePoints},
          {"DeletePoints", RemovePoints},
          {"ReadPoints", ReadPoints},
          {"Nearest", Query<v1::NearestRequest, v1::NearestResponse>},
          {"Radius", Query<v1::RadiusRequest, v1::RadiusResponse>},
          {"Matrix", Query<v1::MatrixRequest, v1::MatrixResponse>},
          {"Reduce", Query<v1::ReduceRequest, v1::ReduceResponse>},
          {"Pipeline", PipeQueries},
          {"GetStats", Unary(GetStats)}};
}

}  // namespace vernier::server
