#include "client/internal/replies.h"

namespace vernier::internal {

Replies::Replies(Plan plan, Route route, int64_t first_query, int64_t query_count)
    : plan_(std::move(plan)),
      first_query_(first_query),
      parts_(plan_.Split()),
      cursor_(plan_.request.matrix().paired(),
              query_count > 0 ? query_count : plan_.queries.count()),
      route_(std::move(route)) {
  if (parts_.ok()) Send();
}

absl::StatusOr<bool> Replies::Read(v1::TaggedAnswer& answer) {
  VERNIER_RETURN_IF_ERROR(parts_.status());
  for (;; Send()) {
    const absl::StatusOr<bool> more = reply_->Read(answer);
    absl::Status status = more.value_or(false) ? cursor_.Note(answer, route_) : more.status();
    if (!status.ok()) {
      // The earlier requests' version will not come back.
      const bool outdated = more.ok() && absl::IsAborted(status);
      if (outdated) return status;
      if (reply_has_begun_ || !route_.WaitAfter(status)) return cursor_.Locate(status);
    } else if (*more) {
      reply_has_begun_ = true;
      return true;
    } else if (!reply_has_begun_ || !cursor_.complete()) {
      return Malformed();
    } else if (++current_ == parts_->size()) {
      return false;
    }
  }
}

void Replies::Send() {
  const Part& part = (*parts_)[current_];
  plan_.Fill(part, plan_.request);
  cursor_.StartRequest(first_query_ + part.first);
  reply_has_begun_ = false;
  reply_.reset();  // Frees its socket for the next.
  reply_ = route_.connection().Start(plan_.request, plan_.deadline);
}

}  // namespace vernier::internal
