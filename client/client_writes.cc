// The calls that write and delete points.
#include <algorithm>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/client.h"
#include "client/connection.h"
#include "client/internal/context.h"
#include "client/internal/id_wire.h"
#include "client/internal/route.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"

namespace vernier {
namespace {

using internal::Route;
using Message = v1::WritePointsRequest;

// Small enough that the server works on one message while the next is on its way.
constexpr int64_t kMessageBytes = int64_t{2} << 20;

// A source cannot be rewound, so this many messages are made before the call opens, and kept for
// another attempt. It also spares a small write from a slow source the server's stall timeout.
constexpr size_t kKeptMessages = 8;

absl::StatusOr<std::string> RequestId(const std::string& given) {
  VERNIER_RETURN_IF_ERROR(internal::CheckText(std::span(&given, 1)));
  if (!given.empty()) return given;
  thread_local std::random_device random;
  return absl::StrFormat("%08x%08x%08x%08x", random(), random(), random(), random());
}

absl::Status Check(const WriteBatch& batch) {
  VERNIER_RETURN_IF_ERROR(internal::CheckShape(batch.points));
  const int64_t rows = batch.points.rows();
  for (const auto& [count, what] : {std::pair<int64_t, const char*>(batch.ids.size(), "ids"),
                                    {std::ssize(batch.labels), "lists of labels"}}) {
    if (count == 0 || count == rows) continue;
    return absl::InvalidArgumentError(
        absl::StrFormat("there are %d %s for %d points", count, what, rows));
  }
  for (const Labels& labels : batch.labels) VERNIER_RETURN_IF_ERROR(internal::CheckText(labels));
  return internal::CheckIds(batch.ids);
}

// Cuts the batches of a source into the messages of a write.
class Cutter {
 public:
  Cutter(const Message::Header& header, WriteSource source)
      : header_(header), source_(std::move(source)) {}

  // Not to be called again after a failure, or the message with the commit.
  absl::Status Next(Message& message) {
    message.Clear();
    if (header_) *message.mutable_header() = *std::exchange(header_, std::nullopt);
    VERNIER_RETURN_IF_ERROR(Refill());
    if (batch_) Take(CountThatFit(), message);
    VERNIER_RETURN_IF_ERROR(Refill());  // So that a small write is one message.
    if (!batch_) message.mutable_commit()->set_row_count(rows_);
    return absl::OkStatus();
  }

 private:
  // Leaves a batch with rows to send, or none at the end.
  absl::Status Refill() {
    while (batch_ && taken_ == batch_->points.rows()) {
      VERNIER_ASSIGN_OR_RETURN(batch_, source_());
      taken_ = 0;
      if (batch_) VERNIER_RETURN_IF_ERROR(Check(*batch_));
    }
    return absl::OkStatus();
  }

  int64_t CountThatFit() const {
    const int64_t left = batch_->points.rows() - taken_;
    const int64_t fixed = batch_->points.row_bytes() + (batch_->ids.ids.empty() ? 0 : 8);
    if (batch_->ids.string_ids.empty() && batch_->labels.empty()) {
      return std::clamp<int64_t>(kMessageBytes / fixed, 1, left);
    }
    constexpr int64_t kParsedBytes = 32;  // A string or a list costs the server more than its text.
    int64_t count = 0;
    for (int64_t bytes = 0; count < left && bytes < kMessageBytes; ++count) {
      bytes += fixed + kParsedBytes;
      if (!batch_->ids.empty()) bytes += internal::WireBytes(batch_->ids.Slice(taken_ + count, 1));
      if (!batch_->labels.empty()) bytes += internal::TextBytes(batch_->labels[taken_ + count]);
    }
    return count;
  }

  void Take(int64_t count, Message& message) {
    internal::Encode(batch_->points.Slice(taken_, count), *message.mutable_points());
    if (!batch_->ids.empty()) {
      internal::EncodeIds(batch_->ids.Slice(taken_, count), *message.mutable_ids());
    }
    if (!batch_->labels.empty()) {
      for (const Labels& labels : batch_->labels.subspan(taken_, count)) {
        message.add_labels()->mutable_labels()->Add(labels.begin(), labels.end());
      }
    }
    taken_ += count;
    rows_ += count;
  }

  std::optional<Message::Header> header_;  // Until it is sent.
  WriteSource source_;
  std::optional<WriteBatch> batch_ = WriteBatch();
  int64_t taken_ = 0;  // Of the batch's rows.
  int64_t rows_ = 0;   // Of the whole write.
};

absl::StatusOr<Message::Header> HeaderOf(std::string_view set, const WriteOptions& options) {
  Message::Header header;
  header.set_set(std::string(set));
  header.set_mode(options.replace ? v1::WRITE_MODE_REPLACE : v1::WRITE_MODE_APPEND);
  VERNIER_ASSIGN_OR_RETURN(*header.mutable_request_id(), RequestId(options.request_id));
  return header;
}

absl::StatusOr<WriteResult> ResultOf(const absl::StatusOr<v1::WritePointsResponse>& response,
                                     const Route& route) {
  VERNIER_RETURN_IF_ERROR(response.status());
  route.Changed(response->set());
  return WriteResult{.set = internal::Decode(response->set()),
                     .first_id = response->first_id(),
                     .version = response->version()};
}

}  // namespace

absl::StatusOr<WriteResult> Client::Write(std::string_view set, PointsView points,
                                          const WriteOptions& options) const {
  return Write(set, WriteBatch{.points = points}, options);
}

absl::StatusOr<WriteResult> Client::Write(std::string_view set, const WriteBatch& batch,
                                          const WriteOptions& options) const {
  return Write(set, std::span(&batch, 1), options);
}

absl::StatusOr<WriteResult> Client::Write(std::string_view set, std::span<const WriteBatch> batches,
                                          const WriteOptions& options) const {
  VERNIER_ASSIGN_OR_RETURN(const Message::Header header, HeaderOf(set, options));
  const auto attempt = [&](const Connection& writer, absl::Time deadline) {
    Cutter cutter(header, [&batches, next = size_t{0}]() mutable -> std::optional<WriteBatch> {
      if (next == batches.size()) return std::nullopt;
      return batches[next++];
    });
    return writer.WritePoints([&](Message& message) { return cutter.Next(message); }, deadline);
  };
  Route route(*context_, Route::Kind::kWrite, context_->Deadline(options.timeout), set);
  return ResultOf(route.Run(attempt), route);
}

absl::StatusOr<WriteResult> Client::WriteFrom(std::string_view set, WriteSource source,
                                              const WriteOptions& options) const {
  const absl::Time deadline = context_->Deadline(options.timeout);
  VERNIER_ASSIGN_OR_RETURN(const Message::Header header, HeaderOf(set, options));
  Cutter cutter(header, std::move(source));
  std::vector<Message> kept;
  do {
    VERNIER_RETURN_IF_ERROR(cutter.Next(kept.emplace_back()));
  } while (!kept.back().has_commit() && kept.size() < kKeptMessages);

  for (Route route(*context_, Route::Kind::kWrite, deadline, set);;) {
    size_t sent = 0;
    const auto next = [&](Message& message) {
      if (sent++ >= kept.size()) return cutter.Next(message);
      message = kept[sent - 1];
      return absl::OkStatus();
    };
    const auto response = route.connection().WritePoints(next, deadline);
    if (response.ok() || sent > kept.size()) return ResultOf(response, route);
    if (absl::Status failure = response.status(); !route.WaitAfter(failure)) return failure;
  }
}

absl::StatusOr<DeleteResult> Client::DeletePoints(std::string_view set, const IdList& ids,
                                                  const DeleteOptions& options) const {
  VERNIER_RETURN_IF_ERROR(internal::CheckIds(ids));
  v1::DeletePointsRequest request;
  request.set_set(std::string(set));
  internal::EncodeIds(ids, *request.mutable_ids());
  VERNIER_ASSIGN_OR_RETURN(*request.mutable_request_id(), RequestId(options.request_id));
  VERNIER_RETURN_IF_ERROR(context_->CheckFits(request));
  const auto attempt = [&](const Connection& writer, absl::Time deadline) {
    return writer.DeletePoints(request, deadline);
  };
  Route route(*context_, Route::Kind::kWrite, context_->Deadline(options.timeout), set);
  VERNIER_ASSIGN_OR_RETURN(const auto response, route.Run(attempt));
  route.Changed(response.set());
  return DeleteResult{.set = internal::Decode(response.set()),
                      .deleted_count = response.deleted_count(),
                      .version = response.version()};
}

}  // namespace vernier
