#include "client/internal/collect.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <variant>
#include <vector>

#include "client/internal/replies.h"

namespace vernier::internal {
namespace {

// A smaller share would not repay its thread and its request.
constexpr double kMinShareBytes = 4 << 20;

// One request after another, with no thread of its own. It deletes itself at the end.
class AsyncCall {
 public:
  AsyncCall(Plan plan, const std::vector<Part>& parts, Collector& collector,
            std::function<void(absl::Status)> done)
      : route_(plan.MakeRoute(Route::Kind::kAsyncQuery)),
        deadline_(plan.deadline),
        start_(plan.request.matrix().paired(), plan.queries.count()),
        cursor_(start_),
        collector_(collector),
        done_(std::move(done)),
        requests_(parts.size()) {
    for (size_t i = 0; i < parts.size(); ++i) {
      requests_[i].first_query = parts[i].first;
      requests_[i].message = i + 1 < parts.size() ? plan.request : std::move(plan.request);
      plan.Fill(parts[i], requests_[i].message);
    }
    context_ = std::move(plan.context);
  }

  void Attempt() {
    collector_.Reset(1);
    cursor_ = start_;
    current_ = 0;
    Send();
  }

 private:
  struct Request {
    int64_t first_query = 0;
    v1::TaggedQuery message;
  };

  void Send() {
    const Request& request = requests_[current_];
    cursor_.StartRequest(request.first_query);
    const auto receive = [this](const Connection::WholeReply& reply) { Receive(reply); };
    const std::shared_ptr<Server> server = route_.server();  // This call may end before Fetch.
    if (server->batcher && request.message.ByteSizeLong() <= Batcher::kMaxQueryBytes) {
      server->batcher->Fetch(request.message, deadline_, receive);
    } else {
      server->connection->Fetch(request.message, deadline_, receive);
    }
  }

  void Receive(const Connection::WholeReply& reply) {
    absl::Status status = Add(reply);
    if (status.ok() && ++current_ < requests_.size()) {
      Send();
    } else if (const auto delay = status.ok() ? std::nullopt : route_.DelayAfter(status)) {
      const std::shared_ptr<const Connection> clock = route_.server()->connection;
      clock->After(*delay, [this] { Attempt(); });
    } else {
      const std::function<void(absl::Status)> done = std::move(done_);
      delete this;
      done(status);
    }
  }

  absl::Status Add(const Connection::WholeReply& reply) {
    if (!reply.ok()) return cursor_.Locate(reply.status());
    if (reply->empty()) return Malformed();
    for (const v1::TaggedAnswer& answer : *reply) {
      VERNIER_RETURN_IF_ERROR(cursor_.Note(answer, route_));
      VERNIER_RETURN_IF_ERROR(collector_.Add(0, answer, cursor_.place()));
    }
    return cursor_.complete() ? absl::OkStatus() : Malformed();
  }

  std::shared_ptr<const Context> context_;
  Route route_;
  absl::Time deadline_;
  Cursor start_;
  Cursor cursor_;
  Collector& collector_;
  std::function<void(absl::Status)> done_;
  std::vector<Request> requests_;
  size_t current_ = 0;
};

// Only listed queries can be divided, and only against a set, which no share must load anew.
int CountShares(const Plan& plan, double bytes) {
  const int64_t queries = plan.queries.count();
  if (!std::holds_alternative<std::string>(plan.data.source) || plan.request.matrix().paired() ||
      bytes < 2 * kMinShareBytes || !plan.queries.CheckDivisible().ok() ||
      !CheckSides(plan.data, plan.queries).ok()) {
    return 1;
  }
  const auto most =
      static_cast<double>(std::min<int64_t>(plan.context->options.connections, queries));
  return static_cast<int>(std::max(1.0, std::min(bytes / kMinShareBytes, most)));
}

absl::StatusOr<ReplyInfo> ReadShare(Plan plan, const Route& route, int share, int shares,
                                    Collector& collector, const std::atomic<bool>& abandoned) {
  const int64_t count = plan.queries.count();
  const int64_t first = count * share / shares;
  if (shares > 1) {
    const int64_t size = count * (share + 1) / shares - first;
    plan.queries = plan.queries.Slice(first, size);
  }
  Replies replies(std::move(plan), route.Pinned(), first, count);
  for (v1::TaggedAnswer answer;;) {
    VERNIER_ASSIGN_OR_RETURN(const bool more, replies.Read(answer));
    if (!more || abandoned) return replies.place().info;
    VERNIER_RETURN_IF_ERROR(collector.Add(share, answer, replies.place()));
  }
}

// All from one server, as two may be at different versions.
absl::Status ReadShares(const Plan& plan, const Route& route, int shares, Collector& collector) {
  collector.Reset(shares);
  std::vector<absl::StatusOr<ReplyInfo>> outcomes(shares);
  std::atomic<bool> abandoned = false;
  const auto read = [&](int share) {
    outcomes[share] = ReadShare(plan, route, share, shares, collector, abandoned);
    if (!outcomes[share].ok()) abandoned = true;
  };
  {
    std::vector<std::future<void>> others;  // Which, unlike threads, pass on a bad_alloc.
    for (int share = 1; share < shares; ++share) {
      others.push_back(std::async(std::launch::async, read, share));
    }
    read(0);
    for (std::future<void>& other : others) other.get();
  }
  for (const auto& outcome : outcomes) VERNIER_RETURN_IF_ERROR(outcome.status());
  for (const auto& outcome : outcomes) {
    VERNIER_RETURN_IF_ERROR(CheckSameVersions(*outcome, *outcomes.front()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Collect(Plan plan, Collector& collector, double bytes) {
  int shares = CountShares(plan, bytes);
  if (plan.context->options.pipelines > 0 && plan.queries.count() == 1) {
    const auto outcome = std::make_shared<std::promise<absl::Status>>();
    CollectAsync(std::move(plan), collector,
                 [outcome](const absl::Status& status) { outcome->set_value(status); });
    return outcome->get_future().get();
  }
  Route route = plan.MakeRoute();
  return route.Run([&](const Connection& /*connection*/, absl::Time /*deadline*/) {
    absl::Status status = ReadShares(plan, route, shares, collector);
    if (shares == 1 || !absl::IsAborted(status)) return status;
    shares = 1;  // The set is being written to, and one request always sees one version.
    return ReadShares(plan, route, shares, collector);
  });
}

void CollectAsync(Plan plan, Collector& collector, std::function<void(absl::Status)> done) {
  const absl::StatusOr<std::vector<Part>> parts = plan.Split();
  if (!parts.ok()) {
    done(parts.status());
    return;
  }
  (new AsyncCall(std::move(plan), *parts, collector, std::move(done)))->Attempt();
}

}  // namespace vernier::internal
