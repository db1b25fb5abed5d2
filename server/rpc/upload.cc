#include "server/rpc/upload.h"

#include <string>
#include <utility>

#include "server/errors.h"
#include "server/out_of_memory.h"
#include "server/quote.h"
#include "server/rpc/ids.h"
#include "server/rpc/schema.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

// `set_result` is the field of the response for Written::result.
template <typename Response>
WriteDone Responding(Respond<Response> respond, void (Response::*set_result)(int64_t)) {
  return [respond = std::move(respond), set_result](const absl::StatusOr<Written>& written) {
    respond(CatchOutOfMemory([&]() -> absl::StatusOr<Response> {
      VERNIER_RETURN_IF_ERROR(written.status());
      Response response;
      *response.mutable_set() = ToProto(*written->set);
      response.set_version(written->version);
      (response.*set_result)(written->result);
      return response;
    }));
  };
}

}  // namespace

absl::Status Upload::Add(v1::WritePointsRequest& message) {
  if (complete_) return InvalidField("commit must be in the last message; nothing was written.");
  if (message.has_header() == (schema_ != nullptr)) {
    return InvalidField("header must be in the first message of a write, and in no other.");
  }
  if (message.has_header()) {
    VERNIER_RETURN_IF_ERROR(Open(message.header()));
  }
  VERNIER_RETURN_IF_ERROR(Keep(message));
  complete_ = message.has_commit();
  if (complete_ && message.commit().row_count() != rows_) {
    return Error(v1::ERROR_REASON_INCOMPLETE_WRITE, "commit.row_count is ",
                 message.commit().row_count(), " but ", rows_,
                 " rows arrived; nothing was written.");
  }
  return absl::OkStatus();
}

absl::Status Upload::Commit(Respond<v1::WritePointsResponse> respond) {
  if (!complete_) {
    return Error(v1::ERROR_REASON_INCOMPLETE_WRITE, "The write ended after ", rows_,
                 " rows without a commit, so nothing was written; send one last, and keep each "
                 "message within 64 MiB.");
  }
  resources_.catalog.Submit(*schema_, std::move(write_),
                            Responding(std::move(respond), &v1::WritePointsResponse::set_first_id));
  return absl::OkStatus();
}

absl::Status Upload::Open(const v1::WritePointsRequest::Header& header) {
  if (!v1::WriteMode_IsValid(header.mode())) {
    return InvalidField("header.mode must be WRITE_MODE_APPEND or WRITE_MODE_REPLACE.");
  }
  VERNIER_RETURN_IF_ERROR(CheckRequestId(header.request_id()));
  VERNIER_ASSIGN_OR_RETURN(const Version set, resources_.catalog.Find(header.set()));
  schema_ = set->schema;
  if (header.mode() == v1::WRITE_MODE_REPLACE) write_.kind = Write::Kind::kReplace;
  write_.request_id = header.request_id();
  write_.numbered = !schema_->string_ids;
  return absl::OkStatus();
}

absl::Status Upload::Keep(v1::WritePointsRequest& message) {
  WirePoints wire;
  if (message.has_points()) {
    VERNIER_ASSIGN_OR_RETURN(wire, WirePoints::Parse(message.points(), "points"));
    if (wire.dim() != schema_->dim) {
      return Error(v1::ERROR_REASON_DIMENSION_MISMATCH, "points.dimension is ", wire.dim(),
                   ", and must be ", schema_->dim, " for the set ", Quote(schema_->name), ".");
    }
  }
  VERNIER_ASSIGN_OR_RETURN(Block block, Describe(message, wire.rows()));
  if (wire.rows() == 0) return absl::OkStatus();
  if (rows_ + wire.rows() > kernels::kMaxSegmentRows) {
    return InvalidField("A write may have at most ", kernels::kMaxSegmentRows, " rows; split it.");
  }
  // The retry of a write that has been made needs no room.
  absl::Status room = resources_.engine.CheckRoom((rows_ + wire.rows()) * schema_->row_bytes());
  if (!room.ok() && !resources_.catalog.Remembers(schema_->name, write_.request_id)) return room;

  Chunk chunk;
  VERNIER_ASSIGN_OR_RETURN(chunk.rows, wire.As(schema_->type, resources_.staging, rows_));
  defects_.Add(chunk.rows.view);
  for (const kernels::Metric& metric : schema_->metrics) {
    VERNIER_RETURN_IF_ERROR(Defined(defects_.Check(metric), "points"));
  }
  block.values = chunk.rows.view;
  block.defects.assign(defects_.rows().begin() + rows_, defects_.rows().end());
  if (!chunk.rows.storage) chunk.message.reset(message.release_points());
  const int64_t bytes = sizeof(Chunk) + (chunk.message ? chunk.message->SpaceUsedLong() : 0);
  VERNIER_ASSIGN_OR_RETURN(chunk.lease, resources_.staging.Reserve(bytes + block.bytes()));
  chunks_.push_back(std::move(chunk));
  write_.blocks.push_back(std::move(block));
  rows_ += wire.rows();
  return absl::OkStatus();
}

// The ids and the labels of a message that has `rows` rows.
absl::StatusOr<Block> Upload::Describe(const v1::WritePointsRequest& message, int64_t rows) {
  const WireIds ids(message.ids(), "ids");
  if (rows_ == 0 && rows > 0) write_.numbered = ids.size() == 0 && !schema_->string_ids;
  if (write_.numbered ? ids.size() > 0 : ids.size() != rows) {
    return InvalidField(
        "ids has ", ids.size(), " ids for ", rows, " rows; give every row of a write one",
        schema_->string_ids ? ", as the set has string ids." : ", or none of them.");
  }
  if (!message.labels().empty() && message.labels_size() != rows) {
    return InvalidField("labels has ", message.labels_size(), " lists for ", rows,
                        " rows; give one for each row, or none at all.");
  }
  Block block;
  VERNIER_RETURN_IF_ERROR(ids.CopyTo(block, *schema_, rows_));
  for (int row = 0; row < message.labels_size(); ++row) {
    VERNIER_ASSIGN_OR_RETURN(const std::string labels,
                             ParseLabels(message.labels(row), rows_ + row));
    block.labels.Set(row, labels);
  }
  return block;
}

absl::Status DeletePoints(const v1::DeletePointsRequest& request, const Resources& resources,
                          Respond<v1::DeletePointsResponse> respond) {
  VERNIER_RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  VERNIER_ASSIGN_OR_RETURN(const Version set, resources.catalog.Find(request.set()));
  const WireIds ids(request.ids(), "ids");
  Write write = {.kind = Write::Kind::kDelete, .request_id = request.request_id()};
  Block& block = write.blocks.emplace_back(Block{.values = {.rows = ids.size()}, .deletes = true});
  VERNIER_RETURN_IF_ERROR(ids.CopyTo(block, *set->schema, 0));
  resources.catalog.Submit(
      *set->schema, std::move(write),
      Responding(std::move(respond), &v1::DeletePointsResponse::set_deleted_count));
  return absl::OkStatus();
}

}  // namespace vernier::server
