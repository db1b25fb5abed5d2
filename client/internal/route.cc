#include "client/internal/route.h"

#include <algorithm>
#include <future>

#include "client/errors.h"

namespace vernier::internal {
namespace {

using enum Server::Health;

// Replicas take about this long to have a write. Asking one sooner would do the work twice.
constexpr absl::Duration kUsualLag = absl::Milliseconds(250);
constexpr absl::Duration kLookTimeout = absl::Seconds(2);

Floor FloorOf(const v1::PointSet& set, absl::Time writer_until = absl::InfinitePast()) {
  return {{set.uid(), set.version()},
          set.schema().ephemeral() ? absl::InfiniteFuture() : writer_until};
}

absl::Status Behind() {
  return absl::FailedPreconditionError("the replica is behind what this client has seen");
}

bool IsLost(const absl::Status& failure) {
  return absl::IsCancelled(failure) || (absl::IsUnavailable(failure) && !WasRefusedUnread(failure));
}

}  // namespace

Route::Route(const Context& context, Kind kind, absl::Time deadline, std::string_view data,
             std::string_view queries)
    : context_(&context),
      kind_(kind),
      deadline_(deadline),
      attempts_(context.options.retry, context.options.backoff,
                kind == Kind::kManage ? Idempotency::kNonIdempotent : Idempotency::kIdempotent,
                deadline),
      members_(context.fleet->members()),
      server_(members_->writer),
      writer_first_(kind == Kind::kDescribe) {
  if (context.fleet->single()) return;
  if (!context.options.stale_reads) {
    sets_ = {Used{std::string(data)}, Used{std::string(queries)}};
    ticket_ = context.floors.Ticket();
  }
  if (!reads()) return;
  for (Used& set : sets_) {
    if (!set.name.empty()) FindFloor(set);
  }
  server_ = Pick();
}

// A client that knows nothing of a set asks the writer once, since another program may have just
// written it.
void Route::FindFloor(Used& set) {
  set.floor = context_->floors.Find(set.name);
  const absl::Time now = connection().Now();
  if (!set.floor && kind_ == Kind::kQuery && server_->health != kDown) {
    v1::GetSetRequest request;
    request.set_name(set.name);
    const auto response = connection().GetSet(request, std::min(deadline_, now + kLookTimeout));
    if (response.ok()) {
      set.floor = FloorOf(response->set());
      context_->floors.Learn(set.name, *set.floor, ticket_);
    } else if (IsLost(response.status()) ||
               (absl::IsDeadlineExceeded(response.status()) && deadline_ > now + kLookTimeout)) {
      server_->health = kDown;
    }
  }
  writer_first_ |= !set.floor || set.floor->stamp.uid == 0 || now < set.floor->writer_until;
}

Route Route::Pinned() const {
  Route part = *this;
  part.pinned_ = true;
  return part;
}

absl::Status Route::Check(const Used& set, const Floor& answer) const {
  if (set.name.empty() || (set.floor && set.floor->Admits(answer.stamp))) return absl::OkStatus();
  if (!at_writer()) return set.floor ? Behind() : absl::OkStatus();
  context_->floors.Learn(set.name, answer, ticket_);
  return absl::OkStatus();
}

absl::Status Route::Check(Stamp data, Stamp queries) const {
  absl::Status status = Check(sets_[0], {data});
  status.Update(Check(sets_[1], {queries}));
  return status;
}

absl::Status Route::Check(const v1::PointSet& set) const { return Check(sets_[0], FloorOf(set)); }

absl::Status Route::Check(std::span<const SetInfo> all) const {
  return at_writer() || context_->floors.Admit(all) ? absl::OkStatus() : Behind();
}

void Route::Changed(const v1::PointSet& set) const {
  if (sets_[0].name.empty()) return;
  context_->floors.Raise(sets_[0].name, FloorOf(set, connection().Now() + kUsualLag), ticket_);
}

// Null once all have been tried.
std::shared_ptr<Server> Route::Pick() const {
  const std::vector<std::shared_ptr<Server>>& readers = members_->readers;
  for (const bool last_resort : {false, true}) {
    const auto fit = [&](const std::shared_ptr<Server>& server) {
      return (last_resort || server->health != kDown) &&
             std::ranges::find(tried_, server.get()) == tried_.end();
    };
    if (writer_first_ && fit(members_->writer)) return members_->writer;
    // Counting only the fit ones keeps a failed reader's share off its neighbour.
    if (const auto count = static_cast<size_t>(std::ranges::count_if(readers, fit)); count > 0) {
      size_t skip = context_->fleet->NextTurn() % count;
      for (const std::shared_ptr<Server>& reader : readers) {
        if (fit(reader) && skip-- == 0) return reader;
      }
    }
    if (fit(members_->writer)) return members_->writer;
  }
  return nullptr;
}

bool Route::FailOver(absl::Status& failure) {
  if (absl::IsDeadlineExceeded(failure)) {
    Server::Health up = kUp;
    server_->health.compare_exchange_strong(up, kSuspect);
    return false;
  }
  const bool lost = IsLost(failure);
  if (lost || ReasonOf(failure) == "READ_ONLY") server_->health = kDown;
  // To pass an overload on would only spread it.
  if (!reads() || WasRefusedUnread(failure) || absl::IsAborted(failure)) return false;
  if (at_writer()) {
    if (!lost) return false;
    writer_failure_ = failure;
  } else if (!lost) {
    writer_first_ = true;
    if (failure != Behind() && !sets_[0].floor && !sets_[1].floor) reader_refusal_ = failure;
  }
  tried_.push_back(server_.get());
  if (std::shared_ptr<Server> next = Pick()) {
    server_ = std::move(next);
    return true;
  }
  // With no writer, a reader's refusal stands, unless the client knows that it may be outdated.
  if (!writer_failure_.ok()) failure = reader_refusal_.ok() ? writer_failure_ : reader_refusal_;
  return false;
}

std::optional<absl::Duration> Route::DelayAfter(absl::Status& failure) {
  if (pinned_) return std::nullopt;
  Fleet& fleet = *context_->fleet;
  if (!fleet.single() && FailOver(failure)) return absl::ZeroDuration();
  const std::optional<absl::Duration> delay = attempts_.DelayAfter(failure, connection().Now());
  if (!delay || fleet.single()) return delay;
  tried_.clear();
  writer_failure_ = reader_refusal_ = absl::OkStatus();
  members_ = fleet.members();
  server_ = reads() ? Pick() : members_->writer;
  return delay;
}

bool Route::WaitAfter(absl::Status& failure) {
  const std::optional<absl::Duration> delay = DelayAfter(failure);
  if (!delay) return false;
  const auto passed = std::make_shared<std::promise<void>>();
  connection().After(*delay, [passed] { passed->set_value(); });
  passed->get_future().wait();
  return true;
}

}  // namespace vernier::internal
