// Runs a query as one request or several in turn, and hands out the replies as one stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "client/internal/connection.h"
#include "client/internal/split.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"
#include "client/query.h"
#include "client/stream.h"

namespace vernier::internal {

// What every kind of query has.
struct Query {
  std::shared_ptr<const Connection> connection;
  Side data;
  Side queries;
  std::optional<Metric> metric;
  std::span<const double> radii;
  absl::Time deadline;
  int64_t max_request_bytes = 0;
  bool needs_one_version = false;
  bool paired = false;
};

template <typename Request, typename Response, typename Piece>
class QuerySource final : public Stream<Piece>::Source {
 public:
  using Decoder = absl::StatusOr<Piece> (*)(const std::shared_ptr<const Response>&, const Place&);

  // Sends the first request. `request` has the fields that `query` does not.
  QuerySource(Query query, Request request, Decoder decode)
      : query_(std::move(query)),
        request_(std::move(request)),
        decode_(decode),
        parts_(query_.paired ? SplitPairs(query_.data, query_.queries, query_.max_request_bytes)
                             : SplitQueries(query_.data, query_.queries, query_.radii,
                                            query_.max_request_bytes)),
        place_{.paired = query_.paired} {
    if (!parts_.ok()) return;
    if (!parts_->front().data) Encode(query_.data, *request_.mutable_data());
    if (query_.metric) Encode(*query_.metric, *request_.mutable_metric());
    Send(parts_->front());
  }

  std::optional<absl::StatusOr<Piece>> Next() override {
    if (!parts_.ok()) return parts_.status();
    const auto response = std::make_shared<Response>();
    for (;;) {
      const absl::StatusOr<bool> more = reply_->Read(*response);
      if (!more.ok()) return Locate(more.status());
      if (*more) return Decode(response);
      if (++current_ == parts_->size()) return std::nullopt;
      Send((*parts_)[current_]);
    }
  }

 private:
  void Send(const Part& part) {
    if (part.data) Encode(*part.data, *request_.mutable_data());
    if (!std::holds_alternative<Self>(part.queries.source)) {
      Encode(part.queries, *request_.mutable_queries());
    }
    if constexpr (std::is_same_v<Request, v1::RadiusRequest>) {
      request_.mutable_radii()->Assign(part.radii.begin(), part.radii.end());
    }
    place_.first_query = part.first;
    reply_ = query_.connection->Start(request_, query_.deadline);
  }

  absl::StatusOr<Piece> Decode(const std::shared_ptr<const Response>& response) {
    if (response->has_header()) VERNIER_RETURN_IF_ERROR(Note(response->header()));
    return decode_(response, place_);
  }

  absl::Status Note(const v1::ReplyHeader& header) {
    if (query_.needs_one_version && current_ > 0 &&
        (header.data_version() != place_.info.data_version ||
         header.queries_version() != place_.info.queries_version)) {
      return absl::AbortedError("the set was written to between two requests of this query");
    }
    place_.info = {
        .data_version = header.data_version(),
        .queries_version = header.queries_version(),
        .data_count = header.data_count(),
        .query_count = parts_->size() > 1 ? CountListed(query_.queries) : header.query_count()};
    if (query_.paired) place_.info.data_count = place_.info.query_count;
    return absl::OkStatus();
  }

  // The server numbers rows within a request, so say where that request began.
  absl::Status Locate(const absl::Status& failure) const {
    if (place_.first_query == 0) return failure;
    absl::Status located(failure.code(),
                         absl::StrFormat("%s (in the request whose row 0 is query %d)",
                                         failure.message(), place_.first_query));
    failure.ForEachPayload([&](auto url, const auto& value) { located.SetPayload(url, value); });
    return located;
  }

  Query query_;
  Request request_;
  Decoder decode_;
  absl::StatusOr<std::vector<Part>> parts_;
  size_t current_ = 0;
  Place place_;
  Connection::Reply<Response> reply_;
};

template <typename Request, typename Response, typename Piece>
Stream<Piece> Run(Query query, Request request,
                  absl::StatusOr<Piece> (*decode)(const std::shared_ptr<const Response>&,
                                                  const Place&)) {
  return Stream<Piece>(std::make_unique<QuerySource<Request, Response, Piece>>(
      std::move(query), std::move(request), decode));
}

}  // namespace vernier::internal
