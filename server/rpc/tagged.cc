#include "server/rpc/tagged.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "google/protobuf/arena.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "grpcpp/support/proto_buffer_reader.h"
#include "server/out_of_memory.h"
#include "server/rpc/bundle.h"
#include "server/rpc/errors.h"
#include "server/rpc/parse_budget.h"
#include "server/rpc/responder.h"
#include "server/status_macros.h"
#include "vernier/v1/pipeline.pb.h"

namespace vernier::server {
namespace {

using Thread = Scheduler::Thread;

constexpr size_t kMaxQueries = 65536;

// One message of the request, which lives until the last of its queries is answered.
struct Message {
  explicit Message(std::shared_ptr<Pipeline> pipeline) : pipeline(std::move(pipeline)) {}

  v1::TaggedQuery& NewQuery() { return *v1::TaggedQuery::default_instance().New(&arena); }

  Origin OriginOf(const v1::TaggedQuery& query, int64_t requests) const {
    using std::chrono::microseconds;
    Origin origin = pipeline->call().origin();
    origin.requests = requests;
    if (query.timeout_micros() == 0) return origin;
    const microseconds timeout(
        std::min<uint64_t>(query.timeout_micros(), microseconds::max().count()));
    origin.deadline = std::min(origin.deadline, DeadlineAfter(timeout, read));
    return origin;
  }

  // Counts that many of its queries as having had their last answer.
  void Count(int64_t queries, const absl::Status& status = absl::OkStatus()) const {
    pipeline->call().runtime().meters.pipelined.Add(status.raw_code(), Clock::now() - read,
                                                    queries);
  }

  const std::shared_ptr<Pipeline> pipeline;
  const Clock::time_point read = Clock::now();
  Budget::Lease lease;
  google::protobuf::Arena arena;
};

// Encodes answers into messages that are not too large.
class Answers {
 public:
  // The one to fill. It keeps its memory, and its fields, from one Add to the next.
  v1::TaggedAnswer& next() { return answer_; }

  void Add() {
    const size_t size = bytes_.size();
    std::ignore = one_.AppendToString(&bytes_);
    if (std::ssize(bytes_) <= Pipeline::kMaxMessageBytes) return;
    std::string last = bytes_.substr(size);
    bytes_.resize(size);
    Seal();
    bytes_ = std::move(last);
  }

  void SendOn(Pipeline& pipeline, std::function<void(bool)> sent = nullptr) && {
    Seal();
    pipeline.Send(messages_, std::move(sent));
  }

 private:
  void Seal() {
    auto* owned = new std::string(std::move(bytes_));
    messages_.emplace_back(
        owned->data(), owned->size(), [](void* sent) { delete static_cast<std::string*>(sent); },
        owned);
  }

  v1::PipelineResponse one_;
  v1::TaggedAnswer& answer_ = *one_.add_answers();
  std::string bytes_;
  std::vector<grpc::Slice> messages_;
};

template <typename Response>
Response& PartOf(v1::TaggedAnswer& answer) {
  if constexpr (std::is_same_v<Response, v1::NearestResponse>) return *answer.mutable_nearest();
  if constexpr (std::is_same_v<Response, v1::RadiusResponse>) return *answer.mutable_radius();
  if constexpr (std::is_same_v<Response, v1::MatrixResponse>) return *answer.mutable_matrix();
  if constexpr (std::is_same_v<Response, v1::ReduceResponse>) return *answer.mutable_reduce();
}

// Gives each of `queries` its last answer, which has no part, and retires.
void Conclude(const Message& message, std::span<v1::TaggedQuery* const> queries,
              const absl::Status& status, Pipeline::Starters successors = {}) {
  Pipeline& pipeline = *message.pipeline;
  message.Count(std::ssize(queries), status);
  const absl::Status sent = CatchOutOfMemory([&] {
    if (queries.empty()) return absl::OkStatus();
    Answers answers;
    if (!status.ok()) *answers.next().mutable_error() = ToErrorStatus(status);
    for (const v1::TaggedQuery* query : queries) {
      answers.next().set_tag(query->tag());
      answers.Add();
    }
    std::move(answers).SendOn(pipeline);
    return absl::OkStatus();
  });
  if (!sent.ok()) pipeline.Close(ToGrpc(sent));
  pipeline.Retire(std::move(successors));
}

Pipeline::Starter StarterOf(std::shared_ptr<Message> message, Queries group);

// Answers one query.
template <typename Response>
class Single final : public Responder<Response> {
 public:
  Single(const std::shared_ptr<Message>& message, v1::TaggedQuery& query)
      : Responder<Response>(message->pipeline->call().runtime(), message->OriginOf(query, 1),
                            message),
        message_(*message),
        query_(&query) {}

 private:
  void Send(Response& part, std::function<void(bool)> sent) override {
    const bool more = sent != nullptr;
    Answers answers;
    answers.next().set_tag(query_->tag());
    answers.next().set_more(more);
    PartOf<Response>(answers.next()).Swap(&part);
    answers.Add();
    std::move(answers).SendOn(*message_.pipeline, std::move(sent));
    if (more) return;
    message_.Count(1);
    message_.pipeline->Retire();
  }

  void End(const absl::Status& status) override { Conclude(message_, {&query_, 1}, status); }

  const Message& message_;
  v1::TaggedQuery* query_;
};

// Answers the queries of a bundle, from the reply to their merged query.
template <typename Response>
class Bundled final : public Responder<Response> {
 public:
  Bundled(const std::shared_ptr<Message>& message, Queries bundle, const v1::TaggedQuery& merged)
      : Responder<Response>(message->pipeline->call().runtime(),
                            message->OriginOf(merged, std::ssize(bundle)), message),
        message_(message),
        bundle_(std::move(bundle)) {}

 private:
  void Send(Response& all, std::function<void(bool)> sent) override {
    if (all.has_header()) header_ = all.header();
    header_.set_query_count(1);
    Answers answers;
    auto& own = PartOf<Response>(answers.next());
    for (ListCutter cutter(all.lists()); !cutter.done(); answers.Add()) {
      answers.next().set_tag(bundle_[cutter.query()]->tag());
      cutter.Next(*own.mutable_lists());
      answers.next().set_more(own.lists().continues());
      // Only the first list of a message can have begun in an earlier one.
      if (own.lists().offset() == 0 && !own.has_header()) *own.mutable_header() = header_;
    }
    if (!sent) {
      std::move(answers).SendOn(*message_->pipeline);
      message_->Count(std::ssize(bundle_) - answered_);
      message_->pipeline->Retire();
      return;
    }
    const bool begun = all.lists().continues();
    const int64_t answered = all.lists().first_query() + all.lists().sizes_size() - (begun ? 1 : 0);
    std::move(answers).SendOn(*message_->pipeline, [=, this, sent = std::move(sent)](bool ok) {
      message_->Count(answered - std::exchange(answered_, answered));
      begun_ = begun;
      sent(ok);
    });
  }

  // If the failure may be one query's alone, each that has had no part yet starts again by itself.
  void End(const absl::Status& status) override {
    const auto open = std::span(bundle_).subspan(answered_);
    if (!absl::IsInvalidArgument(status) && !absl::IsOutOfRange(status) &&
        !absl::IsDeadlineExceeded(status)) {
      Conclude(*message_, open, status);
      return;
    }
    const size_t begun = begun_ ? 1 : 0;
    absl::StatusOr<Pipeline::Starters> again = CatchOutOfMemory([&] {
      absl::StatusOr<Pipeline::Starters> each = Pipeline::Starters();
      for (v1::TaggedQuery* query : open.subspan(begun))
        each->push_back(StarterOf(message_, {query}));
      return each;
    });
    if (!again.ok()) {
      Conclude(*message_, open, again.status());
      return;
    }
    Conclude(*message_, open.first(begun), status, *std::move(again));
  }

  const std::shared_ptr<Message> message_;
  const Queries bundle_;
  v1::ReplyHeader header_;
  int64_t answered_ = 0;  // Queries that have had their last answer.
  bool begun_ = false;    // Whether the next one has had a part.
};

template <typename Response, typename Request>
void Start(const std::shared_ptr<Message>& message, Queries&& group, v1::TaggedQuery& query,
           const Request& request, Thread thread) {
  std::shared_ptr<Responder<Response>> responder;
  if constexpr (requires(Response response) { response.lists(); }) {
    if (group.size() > 1)
      responder = std::make_shared<Bundled<Response>>(message, std::move(group), query);
  }
  if (!responder) responder = std::make_shared<Single<Response>>(message, query);
  responder->StartAnswer(request, thread);
}

// It merges a bundle at once, so that the copying is done by the threads that parse.
Pipeline::Starter StarterOf(std::shared_ptr<Message> message, Queries group) {
  v1::TaggedQuery* query = group.front();
  if (group.size() > 1) Merge(group, *(query = &message->NewQuery()));
  return [message = std::move(message), group = std::move(group), query](Thread thread) mutable {
    switch (query->query_case()) {
      case v1::TaggedQuery::kNearest:
        Start<v1::NearestResponse>(message, std::move(group), *query, query->nearest(), thread);
        break;
      case v1::TaggedQuery::kRadius:
        Start<v1::RadiusResponse>(message, std::move(group), *query, query->radius(), thread);
        break;
      case v1::TaggedQuery::kMatrix:
        Start<v1::MatrixResponse>(message, std::move(group), *query, query->matrix(), thread);
        break;
      case v1::TaggedQuery::kReduce:
        Start<v1::ReduceResponse>(message, std::move(group), *query, query->reduce(), thread);
        break;
      case v1::TaggedQuery::QUERY_NOT_SET:
        Conclude(*message, group,
                 InvalidField("A query needs one of nearest, radius, matrix and reduce."));
        break;
    }
  };
}

// One at a time, to stop at the limit: two bytes encode a query, which takes fifty to hold.
absl::StatusOr<Queries> ParseQueries(grpc::ByteBuffer& bytes, Message& message) {
  using Wire = google::protobuf::internal::WireFormatLite;
  const uint32_t query_tag =
      Wire::MakeTag(v1::PipelineRequest::kQueriesFieldNumber, Wire::WIRETYPE_LENGTH_DELIMITED);
  grpc::ProtoBufferReader reader(&bytes);
  google::protobuf::io::CodedInputStream input(&reader);
  Queries queries;
  bool parsed = true;
  for (uint32_t tag = 0; parsed && (tag = input.ReadTag()) != 0;) {
    if (tag != query_tag) {
      parsed = Wire::SkipField(&input, tag);
    } else if (queries.size() < kMaxQueries) {
      parsed = Wire::ReadMessage(&input, queries.emplace_back(&message.NewQuery()));
    } else {
      return InvalidField("A message may have at most ", kMaxQueries, " queries; split it.");
    }
  }
  if (parsed && input.ConsumedEntireMessage()) return queries;
  return InvalidField("A message is not an encoded vernier.v1.PipelineRequest.");
}

}  // namespace

absl::StatusOr<Pipeline::Starters> ReadQueries(const std::shared_ptr<Pipeline>& pipeline,
                                               grpc::ByteBuffer bytes) {
  const auto message = std::make_shared<Message>(pipeline);
  // Counting would double the cost of parsing the usual message, whose worst case is small.
  constexpr size_t kTrustedBytes = 1 << 20;
  if (bytes.Length() > kTrustedBytes) {
    VERNIER_ASSIGN_OR_RETURN(message->lease,
                             ReserveToParse(bytes, *v1::PipelineRequest::descriptor(),
                                            pipeline->call().runtime().staging));
  }
  VERNIER_ASSIGN_OR_RETURN(Queries queries, ParseQueries(bytes, *message));
  message->lease.reset();

  // Raw points lie outside the arena, and bundles copy theirs.
  absl::StatusOr<Budget::Lease> lease = pipeline->call().runtime().staging.Reserve(
      static_cast<int64_t>(message->arena.SpaceAllocated() + 2 * bytes.Length()));
  Pipeline::Starters starters;
  if (lease.ok()) {
    message->lease = *std::move(lease);
    for (Queries& group : Group(queries)) starters.push_back(StarterOf(message, std::move(group)));
  } else {
    starters.emplace_back([message, queries = std::move(queries), status = lease.status()](Thread) {
      Conclude(*message, queries, status);
    });
  }
  return starters;
}

}  // namespace vernier::server
