#include "client/internal/plan.h"

#include <string>
#include <string_view>
#include <variant>

#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"

namespace vernier::internal {
namespace {

std::string_view SetOf(const Side& side) {
  if (const auto* subset = std::get_if<Subset>(&side.source)) return subset->set;
  const auto* name = std::get_if<std::string>(&side.source);
  return name ? *name : std::string_view();
}

const v1::ReplyHeader* HeaderOf(const v1::TaggedAnswer& answer) {
  const auto of = [](const auto& reply) { return reply.has_header() ? &reply.header() : nullptr; };
  if (answer.has_nearest()) return of(answer.nearest());
  if (answer.has_radius()) return of(answer.radius());
  return answer.has_matrix() ? of(answer.matrix()) : of(answer.reduce());
}

// How much of what its header promised a message brings.
int64_t CountAnswered(const v1::TaggedAnswer& answer) {
  if (answer.has_matrix()) return answer.matrix().float32_size() + answer.matrix().float64_size();
  if (answer.has_reduce()) return answer.reduce().per_query().counts_size();
  const v1::NeighborLists& lists = ListsOf(answer);
  return lists.sizes_size() - (lists.continues() ? 1 : 0) + answer.radius().counts().totals_size();
}

// Whether it is part of one answer for all the queries, whose size no header gives.
bool IsJoint(const v1::TaggedAnswer& answer) {
  return answer.radius().has_reached() || answer.reduce().has_total() ||
         answer.reduce().has_pair_counts();
}

}  // namespace

Route Plan::MakeRoute(Route::Kind kind) const {
  return {*context, kind, deadline, SetOf(data), SetOf(queries.side)};
}

absl::StatusOr<std::vector<Part>> Plan::Split() const {
  VERNIER_RETURN_IF_ERROR(refusal);
  VERNIER_RETURN_IF_ERROR(CheckSides(data, queries));
  const int64_t room =
      context->options.max_request_bytes - static_cast<int64_t>(request.ByteSizeLong());
  if (!request.matrix().paired()) return SplitQueries(data, queries, room);
  absl::StatusOr<std::vector<Part>> parts = SplitPairs(data, queries, room);
  if (!parts.ok() || parts->size() == 1 || !request.matrix().has_filter()) return parts;
  return absl::InvalidArgumentError(
      "pairs with a filter must fit in one request: load the sides as sets");
}

void Plan::Fill(const Part& part, v1::TaggedQuery& out) const {
  const auto fill = [&](auto& fields) {
    if (part.data || !fields.has_data()) {
      Encode(part.data ? *part.data : data, *fields.mutable_data());
    }
    if (!std::holds_alternative<Self>(part.queries.side.source)) {
      Encode(part.queries.side, *fields.mutable_queries());
    }
    if constexpr (requires { fields.denied_per_query(); }) {
      fields.clear_denied_per_query();
      for (const IdList& ids : part.queries.denied) EncodeIds(ids, *fields.add_denied_per_query());
    }
  };
  if (out.has_nearest()) fill(*out.mutable_nearest());
  if (out.has_matrix()) fill(*out.mutable_matrix());
  if (out.has_reduce()) fill(*out.mutable_reduce());
  if (out.has_radius()) {
    fill(*out.mutable_radius());
    out.mutable_radius()->mutable_radii()->Assign(part.queries.radii.begin(),
                                                  part.queries.radii.end());
  }
}

absl::Status CheckSameVersions(const ReplyInfo& one, const ReplyInfo& other) {
  if (one.data_version == other.data_version && one.queries_version == other.queries_version &&
      one.data_uid == other.data_uid && one.queries_uid == other.queries_uid) {
    return absl::OkStatus();
  }
  return absl::AbortedError("the set was written to between two requests of this query");
}

absl::Status Cursor::Note(const v1::TaggedAnswer& answer, const Route& route) {
  const v1::ReplyHeader* header = HeaderOf(answer);
  if (header != nullptr) {
    const bool full = answer.has_matrix() && !place_.paired;
    owed_ = header->query_count() * (full ? header->data_count() : 1);
  }
  owed_ = IsJoint(answer) ? 0 : owed_ - CountAnswered(answer);
  if (header == nullptr) return has_header_ ? absl::OkStatus() : Malformed();
  ReplyInfo info = {.data_version = header->data_version(),
                    .queries_version = header->queries_version(),
                    .data_count = header->data_count(),
                    .query_count = query_count_ > 0 ? query_count_ : header->query_count(),
                    .data_uid = header->data_uid(),
                    .queries_uid = header->queries_uid()};
  VERNIER_RETURN_IF_ERROR(
      route.Check({info.data_uid, info.data_version}, {info.queries_uid, info.queries_version}));
  if (place_.paired) info.data_count = info.query_count;
  if (has_header_) VERNIER_RETURN_IF_ERROR(CheckSameVersions(info, place_.info));
  place_.info = info;
  has_header_ = true;
  return absl::OkStatus();
}

absl::Status Cursor::Locate(const absl::Status& failure) const {
  if (place_.first_query == 0) return failure;
  absl::Status located(failure.code(),
                       absl::StrFormat("%s (in the request whose row 0 is query %d)",
                                       failure.message(), place_.first_query));
  failure.ForEachPayload([&](auto url, const auto& value) { located.SetPayload(url, value); });
  return located;
}

}  // namespace vernier::internal
