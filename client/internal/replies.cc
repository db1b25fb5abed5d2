#include "client/internal/replies.h"

namespace vernier::internal {

Replies::Replies(Plan plan, const RetryPolicy& retry, int64_t first_query, int64_t query_count)
    : plan_(std::move(plan)),
      first_query_(first_query),
      parts_(plan_.Split()),
      cursor_(plan_.request.matrix().paired(),
              query_count > 0 ? query_count : plan_.queries.count()),
      attempts_(retry, plan_.context->options.backoff, Idempotency::kIdempotent, plan_.deadline) {
  if (parts_.ok()) Send();
}

absl::StatusOr<bool> Replies::Read(v1::TaggedAnswer& answer) {
  VERNIER_RETURN_IF_ERROR(parts_.status());
  for (;; Send()) {
    const absl::StatusOr<bool> more = reply_->Read(answer);
    if (!more.ok()) {
      if (reply_has_begun_ || !attempts_.WaitAfter(more.status(), *plan_.context->connection)) {
        return cursor_.Locate(more.status());
      }
    } else if (*more) {
      reply_has_begun_ = true;
      VERNIER_RETURN_IF_ERROR(cursor_.Note(answer));
      return true;
    } else if (!reply_has_begun_) {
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
  reply_ = plan_.context->connection->Start(plan_.request, plan_.deadline);
}

}  // namespace vernier::internal
