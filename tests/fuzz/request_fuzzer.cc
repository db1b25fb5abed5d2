// Checks a request and, if it passes, serves it. An input is a letter for its type, then its bytes.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>
#include <variant>

#include "server/rpc/call.h"
#include "server/rpc/matrix_reply.h"
#include "server/rpc/neighbor_reply.h"
#include "server/rpc/parse_budget.h"
#include "server/rpc/read_reply.h"
#include "server/rpc/reduce_reply.h"
#include "server/rpc/schema.h"
#include "server/rpc/upload.h"
#include "server/scheduler/batch.h"
#include "server/status_macros.h"
#include "spdlog/spdlog.h"
#include "tests/server/catalog_rig.h"

namespace vernier::server {
namespace {

constexpr int kMaxSlices = 8;

void Require(bool condition) {
  if (!condition) std::abort();
}

// Has the sets "n", with int64 ids, and "s", with strings, each in two segments.
class Target {
 public:
  explicit Target(kernels::Engine& engine) : rig_(engine, {.tail_rows = 2}) {
    Require(rig_.Start().ok());
    for (const char* set : {"n", "s"}) {
      Require(rig_.Create(set, *set == 's', 2).ok());
      Require(rig_.Make({set, {{"1", 0, "a"}, {"2", 1, "b"}, {"4", -2}}}).ok());
      Require(rig_.Make({set, {{"2", 3, "a"}}}).ok());
    }
    resources_.emplace(Resources{engine, rig_.catalog(), rig_.host(), rig_.host()});
  }

  template <typename Request>
  absl::Status Try(const grpc::ByteBuffer& bytes) {
    VERNIER_ASSIGN_OR_RETURN(const Budget::Lease lease,
                             ReserveToParse(bytes, *Request::descriptor(), rig_.host()));
    Request request;
    VERNIER_RETURN_IF_ERROR(Parse(bytes, request));
    return Serve(request);
  }

 private:
  absl::Status Serve(const auto& query) { return Drive(Answer(query, *resources_)); }
  absl::Status Serve(const v1::ReadPointsRequest& read) {
    return Drive(ReadBack(read, *resources_));
  }

  absl::Status Serve(const v1::CreateSetRequest& request) {
    VERNIER_ASSIGN_OR_RETURN(Schema schema, ParseSchema(request));
    VERNIER_RETURN_IF_ERROR(rig_.catalog().Create(std::move(schema)).status());
    return Settle();
  }

  absl::Status Serve(const v1::DeletePointsRequest& request) {
    VERNIER_RETURN_IF_ERROR(DeletePoints(request, *resources_, [](const auto& /*response*/) {}));
    return Settle();
  }

  absl::Status Serve(const v1::WritePointsRequest& request) {
    v1::WritePointsRequest message = request;
    Upload upload(*resources_);
    VERNIER_RETURN_IF_ERROR(upload.Add(message));
    VERNIER_RETURN_IF_ERROR(upload.Commit([](const auto& /*response*/) {}));
    return Settle();
  }

  // Whatever was accepted must load again.
  absl::Status Settle() {
    rig_.Together({});
    const std::pair points = {rig_.Read("n"), rig_.Read("s")};
    Require(rig_.Start().ok());
    for (const auto& [name, set] : rig_.catalog().List()) Require(set.ok());
    Require(points == std::pair(rig_.Read("n"), rig_.Read("s")));
    return absl::OkStatus();
  }

  template <typename Response>
  absl::Status Drive(ReplyOr<Response> opened) {
    VERNIER_ASSIGN_OR_RETURN(const auto reply, std::move(opened));
    Response message;
    reply->Introduce(message);
    for (int slice = 0; slice < kMaxSlices && !reply->done(); ++slice) {
      Entries launch = {{.job = {reply->Next(4096)}}};
      Outcome outcome;
      if (const auto* task = std::get_if<Task>(&launch.front().job.slice.work)) {
        VERNIER_RETURN_IF_ERROR((*task)(resources_->engine));
      } else {
        VERNIER_ASSIGN_OR_RETURN(outcome.found, SearchTogether(resources_->engine, launch));
      }
      VERNIER_ASSIGN_OR_RETURN(const Part<Response> part, reply->Accept(std::move(outcome)));
      for (bool more = part != nullptr; more; message.Clear()) more = part(message);
    }
    return absl::OkStatus();
  }

  test::CatalogRig rig_;
  std::optional<Resources> resources_;
};

absl::Status Try(char type, const grpc::ByteBuffer& bytes) {
  static const auto engine = kernels::Engine::Create({}, {.memory_bytes = 256 << 20}).value();
  spdlog::set_level(spdlog::level::off);
  Target target(*engine);
  if (type == 'c') return target.Try<v1::CreateSetRequest>(bytes);
  if (type == 'w') return target.Try<v1::WritePointsRequest>(bytes);
  if (type == 'd') return target.Try<v1::DeletePointsRequest>(bytes);
  if (type == 'g') return target.Try<v1::ReadPointsRequest>(bytes);
  if (type == 'r') return target.Try<v1::RadiusRequest>(bytes);
  if (type == 'm') return target.Try<v1::MatrixRequest>(bytes);
  if (type == 's') return target.Try<v1::ReduceRequest>(bytes);
  return target.Try<v1::NearestRequest>(bytes);
}

}  // namespace
}  // namespace vernier::server

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const grpc::Slice slice(data + 1, size - 1);
  const absl::Status status = vernier::server::Try(static_cast<char>(*data), {&slice, 1});
  vernier::server::Require(!absl::IsInternal(status) && !absl::IsUnavailable(status));
  return 0;
}
