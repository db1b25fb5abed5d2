// Tries the limits of docs/limits.md at ten times their values, on a real server whose memory the
// system caps. Those that flags set are set low. The slow ones need VERNIER_TEST_FULL.
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/client/files.h"
#include "tests/end_to_end/caller.h"
#include "tests/end_to_end/process.h"

namespace vernier::test {
namespace {

using ::testing::AnyOf;

constexpr int kTimes = 10;
constexpr int64_t kMiB = 1 << 20;
constexpr int64_t kHostBytes = 256 * kMiB;
constexpr int64_t kDeviceBytes = 128 * kMiB;
constexpr int64_t kQueueBytes = kMiB;
constexpr int kMaxCalls = 100;
// Threads' stacks count towards the cap, though they are not resident.
constexpr int64_t kCapBytes = 2048 * kMiB;
constexpr int64_t kResidentBytes = kHostBytes + kDeviceBytes + 256 * kMiB;

bool Full() { return std::getenv("VERNIER_TEST_FULL") != nullptr; }

std::string Repeat(const std::string& text, int64_t count) {
  std::string all;
  for (int64_t i = 0; i < count; ++i) all += text;
  return all;
}

std::string TextOver(int limit) { return "'" + Repeat("x", kTimes * limit) + "'"; }

v1::Points Zeros(int dimension, int64_t bytes) {
  v1::Points points;
  points.set_dimension(dimension);
  points.set_raw_type(v1::DATA_TYPE_FLOAT32);
  points.mutable_raw()->resize(bytes);
  return points;
}

MATCHER_P(IsRefusedFor, limit, "") {
  return arg.code == grpc::INVALID_ARGUMENT && arg.message.find(limit) != std::string::npos;
}

auto IsOutOfMemory() { return FailsWith(grpc::RESOURCE_EXHAUSTED, "OUT_OF_MEMORY", ""); }

// Out of memory, or reset by gRPC for what is still arriving, which gives no reason.
MATCHER(IsExhausted, "") { return arg.code == grpc::RESOURCE_EXHAUSTED; }

// Runs body(0) to body(count - 1) on a few threads.
template <typename Body>
void InParallel(int count, const Body& body) {
  std::atomic<int> next = 0;
  std::deque<std::jthread> threads;
  for (int thread = 0; thread < 16; ++thread) {
    threads.emplace_back([&] {
      for (int i = next++; i < count; i = next++) body(i);
    });
  }
}

// Has the set "one", of one point, which must still be served when the test is over.
class LimitsTest : public ::testing::Test {
 protected:
  void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "a sanitizer's own memory does not fit under the cap";
#endif
    using std::to_string;
    server_.emplace(std::vector<std::string>{
        "sh", "-c", "ulimit -d " + to_string(kCapBytes >> 10) + R"( && exec "$@")", "sh",
        Sibling("vernier-server"), "--listen=127.0.0.1:0", "--backend=cpu", "--threads=4",
        "--grace=0.1", "--data-dir=" + data_.path().string(),
        "--host-memory=" + to_string(kHostBytes), "--device-memory=" + to_string(kDeviceBytes),
        "--queue-memory=" + to_string(kQueueBytes), "--max-calls=" + to_string(kMaxCalls)});
    address_ = server_->ReadAfter("Listening on ");
    ASSERT_NE(address_, "") << server_->output();
    log_ = std::jthread([this] { server_->ReadToEnd(); });  // Keeps its pipe empty.
    caller_.emplace(address_);
    Create("one", "dimension: 1");
    ASSERT_THAT(Write("one", ""), Succeeds());
  }

  void TearDown() override {
    if (!log_.joinable()) return;
    Answer answer;
    do {  // The server may not have heard yet of the calls that the test cancelled.
      answer = caller().Nearest("k: 1 data { set: 'one' }");
      // A current gRPC resets new streams until it sees that its quota has room again.
    } while (!answer.ok() && (answer.retry_after.count() > 0 ||
                              answer.message.find("RST_STREAM") != std::string::npos));
    EXPECT_THAT(answer, Succeeds());
    EXPECT_EQ(answer.header.data_version(), 2) << "a refused request changed the set";

    const int64_t peak = server_->PeakResidentBytes();
    EXPECT_GT(peak, 0) << "the server has ended";
    EXPECT_LT(peak, kResidentBytes);
    RecordProperty("peak_mib", static_cast<int>(peak / kMiB));

    server_->Signal(SIGTERM);
    log_.join();
    EXPECT_EQ(server_->Wait(), 0) << server_->output();
  }

  const Caller& caller() const { return *caller_; }
  const std::string& address() const { return address_; }

  SetResult TryCreate(const std::string& name, const std::string& schema) const {
    return caller().Create("name: '" + name + "' schema { " + schema + " }");
  }
  void Create(const std::string& name, const std::string& schema) const {
    ASSERT_THAT(TryCreate(name, "ephemeral: true data_type: DATA_TYPE_FLOAT32 " + schema),
                Succeeds());
  }

  // One point of one dimension.
  SetResult Write(const std::string& set, const std::string& fields,
                  const std::string& header = "") const {
    return caller().Write({"header { set: '" + set + "' " + header + " } " + fields +
                           " points { dimension: 1 float32: 1 } commit { row_count: 1 }"});
  }

  // Sends `count` times the same points, or as many as the server takes.
  Ending Upload(const std::string& set, const v1::Points& points, int64_t count) const {
    grpc::ClientContext context;
    v1::WritePointsResponse response;
    const auto writer = caller().stub().WritePoints(&context, &response);
    v1::WritePointsRequest message;
    message.mutable_header()->set_set(set);
    *message.mutable_points() = points;
    for (int64_t i = 0; i < count && writer->Write(message); ++i) message.clear_header();
    message.Clear();
    message.mutable_commit()->set_row_count(count * std::ssize(points.raw()) / 4 /
                                            points.dimension());
    writer->WriteLast(message, {});
    return Ending(writer->Finish());
  }

 private:
  Scratch data_;
  std::optional<Process> server_;
  std::string address_;
  std::optional<Caller> caller_;
  std::jthread log_;
};

TEST_F(LimitsTest, OfASchema) {
  const auto wide = [](int limit) { return "dimension: " + std::to_string(kTimes * limit); };
  const auto fitted = [](const std::string& kind) {
    return " metrics { estimate: true kind: METRIC_KIND_" + kind + " }";
  };
  EXPECT_THAT(TryCreate(Repeat("x", kTimes * 256), "dimension: 1"), IsRefusedFor("256"));
  EXPECT_THAT(TryCreate("s", wide(1 << 22)), IsRefusedFor("4194304"));
  EXPECT_THAT(TryCreate("s", wide(4096) + Repeat(" box: 1", kTimes * 4096)), IsRefusedFor("4096"));
  EXPECT_THAT(TryCreate("s", wide(1) + Repeat(" metrics { kind: 1 }", kTimes * 16)),
              IsRefusedFor("16"));
  EXPECT_THAT(TryCreate("s", wide(1) + Repeat(fitted("SEUCLIDEAN"), kTimes)), IsRefusedFor(""));
  EXPECT_THAT(TryCreate("s", wide(256) + fitted("MAHALANOBIS")), IsRefusedFor("256"));
  EXPECT_THAT(TryCreate("s", wide(1 << 18) + fitted("SEUCLIDEAN")), IsRefusedFor("262144"));
  EXPECT_THAT(caller().ListNames(), ::testing::ElementsAre("one"));
}

TEST_F(LimitsTest, OfIdsAndLabels) {
  Create("text", "dimension: 1 id_type: ID_TYPE_STRING");
  EXPECT_THAT(Write("text", "ids { string_ids: " + TextOver(256) + " }"), IsRefusedFor("256"));
  EXPECT_THAT(Write("one", "labels { labels: " + TextOver(256) + " }"), IsRefusedFor("256"));
  std::string labels;
  for (int i = 0; i < kTimes * 256; ++i) labels += " labels: '" + std::to_string(i) + "'";
  EXPECT_THAT(Write("one", "labels {" + labels + " }"), IsRefusedFor("256"));
  EXPECT_THAT(Write("one", "", "request_id: " + TextOver(128)), IsRefusedFor("128"));
  EXPECT_THAT(caller().DeletePoints("set: 'one' ids { ids: 0 } request_id: " + TextOver(128)),
              IsRefusedFor("128"));

  // These three cannot be tried at ten times their values.
  EXPECT_THAT(Write("one", "ids { ids: -9223372036854775808 }"), IsRefusedFor(""));
  Create("last", "dimension: 1");
  ASSERT_THAT(Write("last", "ids { ids: 9223372036854775807 }"), Succeeds());
  EXPECT_THAT(Write("last", ""), FailsWith(grpc::OUT_OF_RANGE, "IDS_EXHAUSTED", ""));
  EXPECT_EQ(caller().Nearest("data { set: 'one' } k: 9223372036854775807").Ids(0),
            std::vector<int64_t>{0});
}

TEST_F(LimitsTest, OfAQuery) {
  auto nearest = Parse<v1::NearestRequest>("k: 1 data { set: 'one' }");
  v1::Filter& filter = *nearest.mutable_filter();
  for (auto* list :
       {filter.mutable_any_labels(), filter.mutable_all_labels(), filter.mutable_no_labels()}) {
    for (int i = 0; i < kTimes * 65536; ++i) list->Add(std::to_string(i));
    EXPECT_THAT(caller().Nearest(nearest), IsRefusedFor("65536"));
    list->Clear();
  }
  EXPECT_THAT(caller().Reduce("data { set: 'one' } reduction: REDUCTION_PAIR_COUNTS" +
                              Repeat(" radii: 1", kTimes * 4096)),
              IsRefusedFor("4096"));

  v1::PipelineRequest message;
  for (int i = 0; i < kTimes * 65536; ++i) message.add_queries();
  EXPECT_THAT(caller().Pipe({message}), IsRefusedFor("65536"));
}

TEST_F(LimitsTest, OfAReplyMessage) {
  v1::MatrixRequest request;
  *request.mutable_data()->mutable_points() = Zeros(1, 4 * 1024);
  *request.mutable_queries()->mutable_points() = Zeros(1, kTimes * 1024);
  const Answer answer = caller().Matrix(request);  // The caller checks each message's size.
  EXPECT_THAT(answer, Succeeds());
  EXPECT_EQ(answer.entries.size() * sizeof(float), kTimes * kMiB);
}

TEST_F(LimitsTest, OfParsing) {
  const auto send_empty_strings = [this](int64_t parsed_bytes) {
    v1::DeletePointsRequest request;
    request.set_set("one");
    v1::DeletePointsRequest::GetReflection()->MutableUnknownFields(&request)->AddLengthDelimited(
        v1::DeletePointsRequest::kIdsFieldNumber,
        Repeat(Repeat({'\x12', '\0'}, 1024), parsed_bytes / 96 / 1024));
    return caller().DeletePoints(request);
  };
  EXPECT_THAT(send_empty_strings(kHostBytes), IsOutOfMemory());
  EXPECT_THAT(send_empty_strings(kTimes * kHostBytes), IsExhausted());
}

TEST_F(LimitsTest, OfAWrite) {
  const v1::Points points = Zeros(1, 2 * kMiB);
  EXPECT_THAT(Upload("one", points, kTimes * kHostBytes / (2 * kMiB)), IsExhausted());
  EXPECT_THAT(Upload("one", points, kTimes * int64_t{2'000'000'000} / (kMiB / 2)), IsExhausted());
  EXPECT_THAT(caller().Write({"header { set: 'one' } commit { row_count: 20000000000 }"}),
              IsRefusedFor("20000000000"));
}

TEST_F(LimitsTest, OfDeviceMemory) {
  Create("wide", "dimension: 1024 metrics { kind: METRIC_KIND_CITYBLOCK }");
  const v1::Points points = Zeros(1024, 4 * kMiB);
  int64_t written = 0;
  for (int64_t offered = 0; offered < kTimes * kDeviceBytes; offered += 16 * kMiB) {
    const Ending ending = Upload("wide", points, 4);
    ASSERT_THAT(ending, AnyOf(Succeeds(), IsExhausted()));
    written += ending.ok() ? 16 * kMiB : 0;
  }
  EXPECT_GT(written, 0);
  EXPECT_LE(written, kDeviceBytes);
  EXPECT_EQ(caller().Get("wide").set.point_count() * 4096, written);
}

TEST_F(LimitsTest, OfTheMemoryOfLabels) {
  Create("labelled", "dimension: 1");
  constexpr int kLabels = 16384;  // Of 256 bytes, in each write.
  auto request = Parse<v1::WritePointsRequest>("header { set: 'labelled' }");
  *request.mutable_points() = Zeros(1, 4 * kLabels / 256);
  request.mutable_commit()->set_row_count(kLabels / 256);
  for (int i = 0; i < kLabels; ++i) {
    if (i % 256 == 0) request.add_labels();
    request.mutable_labels(i / 256)->add_labels(
        (std::to_string(i) + std::string(256, ' ')).substr(0, 256));
  }
  // More of the same would be refused in the same way, so the default stops at the first refusal.
  int refused = 0;
  for (int write = 0; write < kTimes * kHostBytes / (4 * kMiB) && (Full() || refused == 0);
       ++write) {
    const std::string mark = std::to_string(write);
    for (v1::LabelList& list : *request.mutable_labels()) {
      for (std::string& label : *list.mutable_labels()) label.replace(8, mark.size(), mark);
    }
    const SetResult result = caller().Write({request});
    ASSERT_THAT(result, AnyOf(Succeeds(), IsOutOfMemory()));
    refused += result.ok() ? 0 : 1;
  }
  EXPECT_GT(refused, 0);
}

TEST_F(LimitsTest, OfOpenCalls) {
  const auto query = Parse<v1::PipelineRequest>("queries {}");
  std::deque<grpc::ClientContext> contexts(kTimes * kMaxCalls);
  std::vector<std::unique_ptr<grpc::ClientReaderWriter<v1::PipelineRequest, v1::PipelineResponse>>>
      open;
  for (grpc::ClientContext& context : contexts) {
    auto call = caller().stub().Pipeline(&context);
    call->Write(query);
    if (v1::PipelineResponse response; call->Read(&response)) {
      open.push_back(std::move(call));
    } else {
      ASSERT_THAT(Ending(call->Finish()), FailsWith(grpc::UNAVAILABLE, "TOO_MANY_CALLS", ""));
    }
  }
  EXPECT_EQ(open.size(), kMaxCalls);
  EXPECT_THAT(caller().Get("one"), Succeeds());
  for (grpc::ClientContext& context : contexts) context.TryCancel();
  for (const auto& call : open) call->Finish();
}

// Ten times as many as may run on a pipeline, in ten times the memory of the queue.
TEST_F(LimitsTest, OfWaitingQueries) {
  constexpr int kQueries = kTimes * 1024;
  constexpr int kDimension = kQueueBytes / 1024 / 4;
  Create("wide", "dimension: " + std::to_string(kDimension));
  ASSERT_THAT(Upload("wide", Zeros(kDimension, 64 * 1024), 1), Succeeds());
  auto query = Parse<v1::TaggedQuery>("matrix { data { set: 'wide' } }");  // These make no bundles.
  *query.mutable_matrix()->mutable_queries()->mutable_points() = Zeros(kDimension, 1024);
  v1::PipelineRequest message;
  for (int tag = 0; tag < kQueries; ++tag) {
    query.set_tag(tag);
    *message.add_queries() = query;
  }
  const Answers answers = caller().Pipe({message});
  EXPECT_THAT(answers, Succeeds());
  EXPECT_EQ(answers.by_tag.size(), kQueries);
  for (const auto& [tag, answer] : answers.by_tag) {
    ASSERT_THAT(answer, AnyOf(Succeeds(), FailsWith(grpc::UNAVAILABLE, "OVERLOADED", "")));
  }
}

// Each of these matrices alone is ten times what may wait for its readers.
TEST_F(LimitsTest, OfUnreadResults) {
  const Caller slow(address(), 64 * 1024);
  v1::MatrixRequest request;
  *request.mutable_data()->mutable_points() = Zeros(1, 4 * 8192);
  *request.mutable_queries()->mutable_points() = Zeros(1, kTimes * (kHostBytes / 8) / 8192);
  std::deque<grpc::ClientContext> contexts(kMaxCalls / 2);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::MatrixResponse>>> stalled;
  for (grpc::ClientContext& context : contexts) {
    auto call = slow.stub().Matrix(&context, request);
    if (v1::MatrixResponse response; call->Read(&response)) {
      stalled.push_back(std::move(call));
    } else {
      ASSERT_THAT(Ending(call->Finish()), FailsWith(grpc::UNAVAILABLE, "OVERLOADED", ""));
    }
  }
  EXPECT_FALSE(stalled.empty());
  for (grpc::ClientContext& context : contexts) context.TryCancel();
}

class SlowLimitsTest : public LimitsTest {
 protected:
  void SetUp() override {
    if (!Full()) GTEST_SKIP() << "VERNIER_TEST_FULL is not set";
    LimitsTest::SetUp();
  }
};

// That is also ten times the ids that a subset, a filter, a deletion or a read can hold.
TEST_F(SlowLimitsTest, OfARequestMessage) {
  v1::DeletePointsRequest request;
  request.set_set("one");
  for (int64_t i = 0; i < kTimes * 64 * kMiB / 8; ++i) request.mutable_ids()->add_ids(0);
  grpc::ClientContext context;
  v1::DeletePointsResponse response;
  EXPECT_EQ(caller().stub().DeletePoints(&context, request, &response).error_code(),
            grpc::RESOURCE_EXHAUSTED);
}

TEST_F(SlowLimitsTest, OfSets) {
  const auto empty = Parse<v1::CreateSetRequest>("schema { dimension: 1 ephemeral: true }");
  std::atomic<int> sets = 1;
  InParallel(kTimes * 65536, [&](int i) {
    v1::CreateSetRequest request = empty;
    request.set_name(std::to_string(i));
    const SetResult result = caller().Create(request);
    if (result.ok()) {
      ++sets;
    } else if (result.reason != "TOO_MANY_SETS") {
      ADD_FAILURE() << result;
    }
  });
  EXPECT_EQ(sets, 65536);
}

TEST_F(SlowLimitsTest, OfRememberedRequestIds) {
  Create("s", "dimension: 1");
  const auto remove = [&](int number) {
    v1::DeletePointsRequest request;
    request.set_set("s");
    request.mutable_ids()->add_ids(0);
    request.set_request_id(std::to_string(number));
    return caller().DeletePoints(request).version;
  };
  const int64_t first = remove(-1);
  InParallel((kTimes - 1) * 16384, remove);
  const int64_t oldest = remove(-2);
  InParallel(16383, [&](int i) { remove(kTimes * 16384 + i); });
  EXPECT_EQ(remove(-2), oldest);
  EXPECT_EQ(remove(-1), first + kTimes * 16384 + 1);
}

}  // namespace
}  // namespace vernier::test
