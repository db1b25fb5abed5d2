#include "tests/end_to_end/caller.h"

#include <cstddef>
#include <cstdlib>
#include <iomanip>
#include <thread>

#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "vernier/v1/errors.pb.h"

namespace vernier::kernels {

void PrintTo(const Neighbor& neighbor, std::ostream* out) {
  *out << neighbor.id << " at " << std::setprecision(17) << neighbor.distance;
}

}  // namespace vernier::kernels

namespace vernier::test {
namespace {

constexpr size_t kMaxMessageBytes = 1 << 20;

template <typename T, typename Range>
void Extend(std::vector<T>& to, const Range& from) {
  to.insert(to.end(), from.begin(), from.end());
}

template <typename Numbers, typename Strings>
void ExtendIds(std::vector<int64_t>& ids, std::vector<std::string>& string_ids,
               const Numbers& numbers, const Strings& strings) {
  EXPECT_TRUE(numbers.empty() || strings.empty());
  Extend(ids, numbers);
  Extend(string_ids, strings);
  for (const std::string& text : strings) ids.push_back(std::strtoll(text.c_str(), nullptr, 10));
}

class Assembler {
 public:
  Assembler() = default;
  explicit Assembler(bool paired) : paired_(paired) {}

  template <typename Response>
  Answer ReadAll(grpc::ClientReader<Response>& reader) && {
    for (Response message; reader.Read(&message);) Take(message);
    return std::move(*this).End(reader.Finish());
  }

  template <typename Response>
  void Take(const Response& message) {
    EXPECT_LE(message.ByteSizeLong(), kMaxMessageBytes);
    EXPECT_EQ(message.has_header(), answer_.messages++ == 0);
    answer_.header.MergeFrom(message.header());
    Add(message);
  }

  void Take(const v1::TaggedAnswer& tagged) {
    if (tagged.has_nearest()) Take(tagged.nearest());
    if (tagged.has_radius()) Take(tagged.radius());
    if (tagged.has_matrix()) Take(tagged.matrix());
    if (tagged.has_reduce()) Take(tagged.reduce());
  }

  Answer End(const grpc::Status& status) && {
    static_cast<Ending&>(answer_) = Ending(status);
    EXPECT_TRUE(!answer_.ok() || (answer_.messages > 0 && !continues_));
    return std::move(answer_);
  }

 private:
  void Add(const v1::NearestResponse& message) { Add(message.lists()); }

  void Add(const v1::RadiusResponse& message) {
    if (message.has_lists()) Add(message.lists());
    EXPECT_TRUE(!message.has_counts() ||
                message.counts().first_query() == std::ssize(answer_.totals));
    Extend(answer_.totals, message.counts().totals());
    AddQueryIds(message.counts().query_ids(), message.counts().query_string_ids());
    AddIds(message.reached().ids(), message.reached().string_ids());
  }

  void AddIds(const auto& numbers, const auto& strings) {
    ExtendIds(answer_.ids, answer_.string_ids, numbers, strings);
  }

  void AddQueryIds(const auto& numbers, const auto& strings) {
    ExtendIds(answer_.query_ids, answer_.query_string_ids, numbers, strings);
  }

  void Add(const v1::NeighborLists& part) {
    std::vector<List>& lists = answer_.lists;
    ASSERT_EQ(part.first_query(), std::ssize(lists) - (continues_ ? 1 : 0));
    ASSERT_EQ(part.offset(), continues_ ? std::ssize(lists.back()) : 0);
    std::vector<int64_t> ids;
    ExtendIds(ids, answer_.string_ids, part.ids(), part.string_ids());
    int hit = 0;
    for (int i = 0; i < part.sizes_size(); ++i) {
      if (i > 0 || !continues_) StartList(part, i);
      for (uint32_t left = part.sizes(i); left > 0; --left, ++hit) {
        lists.back().push_back({part.distances().empty() ? 0 : part.distances(hit), ids.at(hit)});
      }
    }
    EXPECT_EQ(hit, std::ssize(ids));
    continues_ = part.continues();
  }

  void StartList(const v1::NeighborLists& part, int index) {
    answer_.lists.emplace_back();
    if (!part.totals().empty()) answer_.totals.push_back(part.totals(index));
    if (!part.query_ids().empty()) answer_.query_ids.push_back(part.query_ids(index));
    if (part.query_string_ids().empty()) return;
    AddQueryIds(std::vector<int64_t>(), std::vector{part.query_string_ids(index)});
  }

  void Add(const v1::MatrixResponse& message) {
    answer_.type = message.result_type();
    EXPECT_TRUE(answer_.entries.empty() || message.row_ids_size() + message.column_ids_size() == 0);
    EXPECT_EQ(
        message.first_row() * (paired_ ? 1 : answer_.header.data_count()) + message.first_column(),
        std::ssize(answer_.entries));
    AddQueryIds(message.row_ids(), message.row_string_ids());
    AddIds(message.column_ids(), message.column_string_ids());
    if (answer_.type == v1::DATA_TYPE_FLOAT32) {
      Extend(answer_.entries, message.float32());
    } else {
      Extend(answer_.entries, message.float64());
    }
  }

  void Add(const v1::ReduceResponse& message) {
    const v1::ReducedQueries& part = message.per_query();
    EXPECT_EQ(part.first_query(), std::ssize(answer_.entries));
    Extend(answer_.totals, part.counts());
    Extend(answer_.entries, part.values());
    AddIds(part.ids(), part.string_ids());
    AddQueryIds(part.query_ids(), part.query_string_ids());
    Extend(answer_.totals, message.pair_counts().counts());
    answer_.total = message.total();
  }

  bool paired_ = false;
  Answer answer_;
  bool continues_ = false;
};

}  // namespace

v1::Points ToPoints(kernels::PointsView points) {
  v1::Points proto;
  proto.set_dimension(points.dim);
  proto.set_raw(std::string(static_cast<const char*>(points.data), points.bytes()));
  proto.set_raw_type(points.type == kernels::DataType::kFloat32 ? v1::DATA_TYPE_FLOAT32
                                                                : v1::DATA_TYPE_FLOAT64);
  return proto;
}

Ending::Ending(const grpc::Status& status)
    : code(status.error_code()), message(status.error_message()) {
  v1::ErrorStatus details;
  EXPECT_TRUE(details.ParseFromString(status.error_details()));
  for (const v1::ErrorStatus::Detail& detail : details.details()) {
    v1::ErrorInfo info;
    v1::RetryInfo retry;
    if (detail.type_url() == "type.googleapis.com/google.rpc.RetryInfo") {
      EXPECT_TRUE(retry.ParseFromString(detail.value()));
      retry_after = std::chrono::seconds(retry.retry_delay().seconds()) +
                    std::chrono::nanoseconds(retry.retry_delay().nanos());
    } else {
      EXPECT_TRUE(info.ParseFromString(detail.value()));
      reason = info.reason();
    }
  }
}

std::ostream& operator<<(std::ostream& out, const Ending& ending) {
  return out << "code " << ending.code << " " << ending.reason << ": " << ending.message;
}

std::vector<int64_t> Answer::Ids(int64_t query) const {
  std::vector<int64_t> found;
  for (const kernels::Neighbor& hit : lists.at(query)) found.push_back(hit.id);
  return found;
}

Caller::Caller(const std::string& address, int window) {
  grpc::ChannelArguments arguments;
  if (window > 0) {
    arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, window);
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  }
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  channel_ = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  stub_ = v1::VernierService::NewStub(channel_);
}

SetResult Caller::Create(const Proto<v1::CreateSetRequest>& request) const {
  grpc::ClientContext context;
  v1::CreateSetResponse response;
  return {Ending(stub_->CreateSet(&context, request.message, &response)), response.set()};
}

SetResult Caller::Get(const std::string& name) const {
  grpc::ClientContext context;
  v1::GetSetRequest request;
  request.set_name(name);
  v1::GetSetResponse response;
  return {Ending(stub_->GetSet(&context, request, &response)), response.set()};
}

Ending Caller::Delete(const std::string& name) const {
  grpc::ClientContext context;
  v1::DeleteSetRequest request;
  request.set_name(name);
  v1::DeleteSetResponse response;
  return Ending(stub_->DeleteSet(&context, request, &response));
}

std::vector<std::string> Caller::ListNames() const {
  grpc::ClientContext context;
  const auto reader = stub_->ListSets(&context, {});
  std::vector<std::string> names;
  for (v1::ListSetsResponse message; reader->Read(&message);) {
    EXPECT_LE(message.ByteSizeLong(), kMaxMessageBytes);
    for (const v1::PointSet& set : message.sets()) names.push_back(set.name());
  }
  EXPECT_THAT(Ending(reader->Finish()), Succeeds());
  return names;
}

SetResult Caller::Write(const std::vector<Proto<v1::WritePointsRequest>>& messages) const {
  grpc::ClientContext context;
  v1::WritePointsResponse response;
  const auto writer = stub_->WritePoints(&context, &response);
  for (const auto& [message] : messages) writer->Write(message);
  writer->WritesDone();
  return {Ending(writer->Finish()), response.set(), response.first_id(), response.version()};
}

SetResult Caller::DeletePoints(const Proto<v1::DeletePointsRequest>& request) const {
  grpc::ClientContext context;
  v1::DeletePointsResponse response;
  return {Ending(stub_->DeletePoints(&context, request.message, &response)), response.set(), 0,
          response.version(), response.deleted_count()};
}

Answer Caller::Read(const Proto<v1::ReadPointsRequest>& request) const {
  grpc::ClientContext context;
  const auto reader = stub_->ReadPoints(&context, request.message);
  Answer answer;
  int64_t dim = 0;
  for (v1::ReadPointsResponse message; reader->Read(&message); ++answer.messages) {
    EXPECT_LE(message.ByteSizeLong(), kMaxMessageBytes);
    EXPECT_EQ(message.has_set(), answer.messages == 0);
    if (message.has_set()) {
      dim = message.set().schema().dimension();
      answer.header.set_data_version(message.set().version());
      answer.header.set_data_count(message.row_count());
    }
    EXPECT_EQ(message.first_row() * dim + message.first_column(), std::ssize(answer.entries));
    Extend(answer.entries, message.float32());
    Extend(answer.entries, message.float64());
    ExtendIds(answer.ids, answer.string_ids, message.ids().ids(), message.ids().string_ids());
    for (const v1::LabelList& list : message.labels()) {
      Extend(answer.labels.emplace_back(), list.labels());
    }
    EXPECT_TRUE(message.labels().empty() || answer.labels.size() == answer.ids.size());
    answer.labels.resize(answer.ids.size());
    EXPECT_EQ(std::ssize(answer.ids), (std::ssize(answer.entries) + dim - 1) / dim);
  }
  static_cast<Ending&>(answer) = Ending(reader->Finish());
  return answer;
}

void Caller::Append(const std::string& name, kernels::PointsView points) const {
  v1::WritePointsRequest message;
  message.mutable_header()->set_set(name);
  *message.mutable_points() = ToPoints(points);
  message.mutable_commit()->set_row_count(points.rows);
  EXPECT_THAT(Write({message}), Succeeds());
}

void Caller::Load(const std::string& name, kernels::PointsView points,
                  const Proto<v1::Schema>& schema) const {
  v1::CreateSetRequest request;
  request.set_name(name);
  *request.mutable_schema() = schema.message;
  request.mutable_schema()->set_dimension(points.dim);
  request.mutable_schema()->set_data_type(ToPoints(points.Slice(0, 0)).raw_type());
  EXPECT_THAT(Create(request), Succeeds());
  Append(name, points);
}

Answer Caller::Nearest(const Proto<v1::NearestRequest>& request) const {
  grpc::ClientContext context;
  return Assembler().ReadAll(*stub_->Nearest(&context, request.message));
}

Answer Caller::Radius(const Proto<v1::RadiusRequest>& request) const {
  grpc::ClientContext context;
  return Assembler().ReadAll(*stub_->Radius(&context, request.message));
}

Answer Caller::Matrix(const Proto<v1::MatrixRequest>& request) const {
  grpc::ClientContext context;
  return Assembler(request.message.paired()).ReadAll(*stub_->Matrix(&context, request.message));
}

Answer Caller::Reduce(const Proto<v1::ReduceRequest>& request) const {
  grpc::ClientContext context;
  return Assembler().ReadAll(*stub_->Reduce(&context, request.message));
}

Answers Caller::Pipe(const std::vector<Proto<v1::PipelineRequest>>& messages) const {
  grpc::ClientContext context;
  const auto stream = stub_->Pipeline(&context);
  std::jthread writer([&] {
    for (const auto& [message] : messages) stream->Write(message);
    stream->WritesDone();
  });
  Answers answers;
  std::map<uint64_t, Assembler> open;
  for (v1::PipelineResponse message; stream->Read(&message); ++answers.messages) {
    EXPECT_LE(message.ByteSizeLong(), kMaxMessageBytes);
    for (const v1::TaggedAnswer& tagged : message.answers()) {
      open[tagged.tag()].Take(tagged);
      if (tagged.more()) continue;
      const v1::ErrorStatus& error = tagged.error();
      Answer whole = std::move(open.extract(tagged.tag()).mapped())
                         .End({static_cast<grpc::StatusCode>(error.code()), error.message(),
                               error.SerializeAsString()});
      EXPECT_TRUE(answers.by_tag.emplace(tagged.tag(), std::move(whole)).second);
    }
  }
  writer.join();
  static_cast<Ending&>(answers) = Ending(stream->Finish());
  EXPECT_TRUE(open.empty());
  return answers;
}

}  // namespace vernier::test
