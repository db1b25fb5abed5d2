#include "client/internal/batcher.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <string>
#include <thread>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "client/errors.h"
#include "client/internal/retry.h"
#include "google/protobuf/io/coded_stream.h"

namespace vernier::internal {
namespace {

// What may wait for a stream. Both are within the server's limits for a message.
constexpr size_t kMaxUnsentBytes = 32 << 20;
constexpr int kMaxUnsentQueries = 65536;

// A message costs as much as dozens of queries. An idle stream sends at once, but one that is owed
// this many answers has the device busy anyway, and lets each message fill for a moment. The
// moment grows with the debt, so that a server which is behind gets fewer and larger messages.
constexpr int kBusyQueries = 16;
constexpr std::chrono::microseconds kLeastLinger(250);
constexpr std::chrono::microseconds kLingerEach(3);
constexpr std::chrono::microseconds kMostLinger(2000);

// Deadlines are checked no more often than this, as each check visits every open query.
constexpr absl::Duration kExpiryStep = absl::Milliseconds(5);

// A PipelineRequest of one query. Those of several, end to end, are a request of them all.
void Serialize(const v1::TaggedQuery& query, uint64_t tag, absl::Duration timeout,
               std::string& out) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint8_t kQueriesKey = v1::PipelineRequest::kQueriesFieldNumber << 3 | 2;
  v1::TaggedQuery label;
  label.set_tag(tag);
  if (timeout != absl::InfiniteDuration()) {
    label.set_timeout_micros(std::max<int64_t>(absl::ToInt64Microseconds(timeout), 1));
  }
  const size_t size = query.ByteSizeLong() + label.ByteSizeLong();
  out.resize(1 + CodedOutputStream::VarintSize64(size) + size);
  auto* next = reinterpret_cast<uint8_t*>(out.data());
  *next++ = kQueriesKey;
  next = CodedOutputStream::WriteVarint64ToArray(size, next);
  std::ignore = label.SerializeWithCachedSizesToArray(query.SerializeWithCachedSizesToArray(next));
}

}  // namespace

// One stream, with a thread that writes and a thread that reads. They keep it alive until it ends.
class Batcher::Session : public std::enable_shared_from_this<Session> {
 public:
  explicit Session(std::shared_ptr<const Connection> connection)
      : connection_(std::move(connection)) {}

  void Start() {
    std::thread([self = shared_from_this()] { self->Write(); }).detach();
  }

  bool ended() const { return ended_; }

  void Fetch(const v1::TaggedQuery& query, absl::Time deadline, Connection::Fetched done) {
    const uint64_t tag = ++last_tag_;
    const bool endless = deadline == absl::InfiniteFuture();
    static thread_local std::string bytes;
    Serialize(query, tag, endless ? absl::InfiniteDuration() : deadline - connection_->Now(),
              bytes);

    std::unique_lock lock(mutex_);
    if (ended_ || unsent_.size() >= kMaxUnsentBytes || unsent_queries_ == kMaxUnsentQueries) {
      const absl::Status refusal =
          ended_ ? end_ : RefusedUnread("queries come faster than the pipeline takes them");
      lock.unlock();
      done(refusal);
      return;
    }
    unsent_ += bytes;
    open_.emplace(tag, Open{std::move(done), deadline});
    const bool first = ++unsent_queries_ == 1;
    const bool earliest = deadline < next_expiry_;
    if (earliest) next_expiry_ = deadline;
    lock.unlock();
    if (first) wake_.notify_one();
    if (earliest) ExpireAt(deadline);
  }

  // Fails every open query.
  void End(const absl::Status& why) {
    std::unique_lock lock(mutex_);
    end_ = why;
    ended_ = true;
    const auto unanswered = std::exchange(open_, {});
    Connection::Pipeline* stream = stream_.get();
    lock.unlock();
    wake_.notify_one();
    if (stream != nullptr) stream->Cancel();
    for (const auto& [tag, query] : unanswered) query.done(why);
  }

 private:
  struct Open {
    Connection::Fetched done;
    absl::Time deadline;
    std::vector<v1::TaggedAnswer> parts;
  };

  void Write() {
    std::unique_ptr<Connection::Pipeline> stream = connection_->OpenPipeline();  // It may block.
    std::unique_lock lock(mutex_);
    stream_ = std::move(stream);
    if (ended_) stream_->Cancel();
    std::thread([self = shared_from_this()] { self->Read(); }).detach();
    for (std::string message;; message.clear()) {
      wake_.wait(lock, [this] { return ended_ || unsent_queries_ > 0; });
      if (ended_) return;
      message.swap(unsent_);
      unsent_queries_ = 0;
      const auto owed = std::ssize(open_);
      lock.unlock();
      stream_->Write(message);
      if (owed >= kBusyQueries) {
        std::this_thread::sleep_for(std::clamp(owed * kLingerEach, kLeastLinger, kMostLinger));
      }
      lock.lock();
    }
  }

  void Read() {
    v1::PipelineResponse response;
    absl::StatusOr<bool> more;
    while ((more = stream_->Read(response)).value_or(false)) {
      for (v1::TaggedAnswer& answer : *response.mutable_answers()) Deliver(answer);
    }
    // An idle stream may be closed just as a query joins it, which is worth another attempt.
    const bool closed = more.ok() || absl::IsCancelled(more.status());
    End(closed ? absl::UnavailableError("the pipeline ended before this query had its answer")
               : more.status());
  }

  void Deliver(v1::TaggedAnswer& answer) {
    std::unique_lock lock(mutex_);
    const auto found = open_.find(answer.tag());
    if (found == open_.end()) return;  // Its deadline has passed.
    if (answer.more()) {
      found->second.parts.push_back(std::move(answer));
      return;
    }
    Open query = std::move(found->second);
    open_.erase(found);
    lock.unlock();

    if (answer.has_error()) {
      query.done(FromServer(answer.error()));
      return;
    }
    if (answer.part_case() != v1::TaggedAnswer::PART_NOT_SET) {
      query.parts.push_back(std::move(answer));
    }
    query.done(std::move(query.parts));
  }

  // The server keeps deadlines too, but only of what it has read, and only while it is well.
  void ExpireAt(absl::Time time) {
    connection_->After(time - connection_->Now(), [session = weak_from_this(), time] {
      if (const std::shared_ptr<Session> self = session.lock()) self->Expire(time);
    });
  }

  void Expire(absl::Time due) {
    const absl::Time now = std::max(connection_->Now(), due);
    std::vector<Connection::Fetched> late;
    absl::Time next = absl::InfiniteFuture();
    {
      const std::scoped_lock lock(mutex_);
      if (due != next_expiry_) return;  // An earlier deadline has taken over.
      for (auto each = open_.begin(); each != open_.end();) {
        const auto query = each++;
        if (query->second.deadline > now) {
          next = std::min(next, query->second.deadline);
        } else {
          late.push_back(std::move(query->second.done));
          open_.erase(query);
        }
      }
      next_expiry_ = next = std::max(next, now + kExpiryStep);
    }
    if (next != absl::InfiniteFuture()) ExpireAt(next);
    for (const Connection::Fetched& done : late) {
      done(absl::DeadlineExceededError("the query did not end within its timeout"));
    }
  }

  const std::shared_ptr<const Connection> connection_;
  std::atomic<uint64_t> last_tag_ = 0;

  std::mutex mutex_;  // Guards changes to all that follows.
  std::condition_variable wake_;
  std::unique_ptr<Connection::Pipeline> stream_;
  std::atomic<bool> ended_ = false;
  absl::Status end_;
  std::string unsent_;
  int unsent_queries_ = 0;
  absl::flat_hash_map<uint64_t, Open> open_;
  absl::Time next_expiry_ = absl::InfiniteFuture();
};

Batcher::Batcher(std::shared_ptr<const Connection> connection, int streams)
    : connection_(std::move(connection)), lanes_(streams) {}

Batcher::~Batcher() {
  for (const Lane& lane : lanes_) {
    if (lane.session) lane.session->End(absl::CancelledError("the client is gone"));
  }
}

void Batcher::Fetch(const v1::TaggedQuery& query, absl::Time deadline, Connection::Fetched done) {
  static thread_local size_t turn = std::hash<std::thread::id>()(std::this_thread::get_id());
  Lane& lane = lanes_[turn++ % lanes_.size()];
  std::unique_lock lock(lane.mutex);
  if (!lane.session || lane.session->ended()) {
    auto fresh = std::make_shared<Session>(connection_);
    fresh->Start();
    lane.session = std::move(fresh);
  }
  const std::shared_ptr<Session> session = lane.session;
  lock.unlock();
  session->Fetch(query, deadline, std::move(done));
}

}  // namespace vernier::internal
