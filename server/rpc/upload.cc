#include "server/rpc/upload.h"

#include <utility>

#include "absl/memory/memory.h"
#include "server/quote.h"
#include "server/rpc/errors.h"
#include "server/rpc/schema.h"
#include "server/status_macros.h"

namespace vernier::server {

absl::Status Upload::Add(v1::WritePointsRequest& message) {
  if (complete_) return InvalidField("commit must be in the last message; nothing was written.");
  if (message.has_header() == (schema_ != nullptr)) {
    return InvalidField("header must be in the first message of a write, and in no other.");
  }
  if (message.has_header()) {
    VERNIER_RETURN_IF_ERROR(Open(message.header()));
  }
  if (message.has_points()) {
    VERNIER_RETURN_IF_ERROR(Keep(absl::WrapUnique(message.release_points())));
  }
  complete_ = message.has_commit();
  if (complete_ && message.commit().row_count() != rows_) {
    return Error(v1::ERROR_REASON_INCOMPLETE_WRITE, "commit.row_count is ",
                 message.commit().row_count(), " but ", rows_,
                 " rows arrived; nothing was written.");
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::WritePointsResponse> Upload::Commit() {
  if (!complete_) {
    return Error(v1::ERROR_REASON_INCOMPLETE_WRITE, "The write ended after ", rows_,
                 " rows without a commit, so nothing was written; send one last, and keep each "
                 "message within 64 MiB.");
  }
  std::vector<kernels::PointsView> views;
  views.reserve(chunks_.size());
  for (const Chunk& chunk : chunks_) views.push_back(chunk.rows.view);
  const absl::StatusOr<Catalog::Version> written = catalog_.Write(*schema_, mode_, views);
  if (absl::IsInvalidArgument(written.status())) return Defined(written.status(), "points");
  VERNIER_RETURN_IF_ERROR(written.status());
  const Catalog::Version& set = *written;

  v1::WritePointsResponse response;
  *response.mutable_set() = ToProto(*set);
  response.set_first_id(set->rows() - rows_);
  return response;
}

absl::Status Upload::Open(const v1::WritePointsRequest::Header& header) {
  if (!v1::WriteMode_IsValid(header.mode())) {
    return InvalidField("header.mode must be WRITE_MODE_APPEND or WRITE_MODE_REPLACE.");
  }
  VERNIER_ASSIGN_OR_RETURN(const Catalog::Version set, catalog_.Find(header.set()));
  schema_ = set->schema;
  mode_ = header.mode() == v1::WRITE_MODE_REPLACE ? WriteMode::kReplace : WriteMode::kAppend;
  return absl::OkStatus();
}

absl::Status Upload::Keep(std::unique_ptr<v1::Points> points) {
  VERNIER_ASSIGN_OR_RETURN(const WirePoints wire, WirePoints::Parse(*points, "points"));
  if (wire.dim() != schema_->dim) {
    return Error(v1::ERROR_REASON_DIMENSION_MISMATCH, "points.dimension is ", wire.dim(),
                 ", and must be ", schema_->dim, " for the set ", Quote(schema_->name), ".");
  }
  if (wire.rows() == 0) return absl::OkStatus();
  if (rows_ + wire.rows() > kernels::kMaxSegmentRows) {
    return InvalidField("A write may have at most ", kernels::kMaxSegmentRows, " rows; split it.");
  }

  Chunk chunk;
  VERNIER_ASSIGN_OR_RETURN(chunk.rows, wire.As(schema_->type, staging_, rows_));
  defects_.Add(chunk.rows.view);
  for (const kernels::Metric& metric : schema_->metrics) {
    VERNIER_RETURN_IF_ERROR(Defined(defects_.Check(metric), "points"));
  }
  if (!chunk.rows.storage) chunk.message = std::move(points);
  const int64_t bytes = sizeof(Chunk) + (chunk.message ? chunk.message->SpaceUsedLong() : 0);
  VERNIER_ASSIGN_OR_RETURN(chunk.lease, staging_.Reserve(bytes));
  chunks_.push_back(std::move(chunk));
  rows_ += wire.rows();
  return absl::OkStatus();
}

}  // namespace vernier::server
