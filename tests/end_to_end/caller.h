// Calls a server as a stock gRPC client does, and checks how every reply is framed.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "grpcpp/channel.h"
#include "gtest/gtest.h"
#include "kernels/points.h"
#include "kernels/query.h"
#include "vernier/v1/service.grpc.pb.h"

namespace vernier::kernels {

void PrintTo(const Neighbor& neighbor, std::ostream* out);

}  // namespace vernier::kernels

namespace vernier::test {

// From the text format.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// An argument that is a message, or its text.
template <typename Message>
struct Proto {
  // NOLINTBEGIN(google-explicit-constructor)
  Proto(Message message) : message(std::move(message)) {}
  Proto(const char* text) : message(Parse<Message>(text)) {}
  Proto(const std::string& text) : message(Parse<Message>(text)) {}
  // NOLINTEND(google-explicit-constructor)

  Message message;
};

v1::Points ToPoints(kernels::PointsView points);

// How a call ended.
struct Ending {
  Ending() = default;
  explicit Ending(const grpc::Status& status);

  bool ok() const { return code == grpc::StatusCode::OK; }
  friend std::ostream& operator<<(std::ostream& out, const Ending& ending);

  grpc::StatusCode code = grpc::StatusCode::OK;
  std::string reason;
  std::string message;
  std::chrono::nanoseconds retry_after{0};
};

using List = std::vector<kernels::Neighbor>;

// A streamed reply, put back together.
struct Answer : Ending {
  std::vector<int64_t> Ids(int64_t query) const;

  int messages = 0;
  v1::ReplyHeader header;
  std::vector<int64_t> query_ids;
  std::vector<List> lists;      // Distances that were not sent are 0.
  std::vector<int64_t> totals;  // Of neighbours, or of pairs.
  std::vector<int64_t> ids;     // That were reached, of the columns, or at the extremes.
  v1::DataType type = v1::DATA_TYPE_UNSPECIFIED;
  std::vector<double> entries;  // Of a matrix, or each query's reduction.
  v1::ReducedTotal total;
  // String ids as they came. The fields above have the numbers that they start with.
  std::vector<std::string> string_ids;
  std::vector<std::string> query_string_ids;
  std::vector<std::vector<std::string>> labels;  // Of each point that was read.
};

// A whole Pipeline call.
struct Answers : Ending {
  std::map<uint64_t, Answer> by_tag;
  int messages = 0;
};

struct SetResult : Ending {
  v1::PointSet set;
  int64_t first_id = 0;
  int64_t version = 0;
  int64_t deleted = 0;
};

MATCHER(Succeeds, "") { return arg.ok(); }

MATCHER_P3(FailsWith, code, reason, words, "") {
  return arg.code == code && arg.reason == reason && arg.message.find(words) != std::string::npos;
}

inline auto IsInvalid(const char* reason, const char* words) {
  return FailsWith(grpc::StatusCode::INVALID_ARGUMENT, reason, words);
}

// Has a connection of its own. Thread-safe.
class Caller {
 public:
  // With a `window`, each call takes in only that many bytes that have not been read.
  explicit Caller(const std::string& address, int window = 0);
  explicit Caller(std::shared_ptr<grpc::Channel> channel)
      : channel_(std::move(channel)), stub_(v1::VernierService::NewStub(channel_)) {}

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  v1::VernierService::Stub& stub() const { return *stub_; }

  SetResult Create(const Proto<v1::CreateSetRequest>& request) const;
  SetResult Get(const std::string& name) const;
  Ending Delete(const std::string& name) const;
  std::vector<std::string> ListNames() const;
  SetResult Write(const std::vector<Proto<v1::WritePointsRequest>>& messages) const;
  SetResult DeletePoints(const Proto<v1::DeletePointsRequest>& request) const;
  // The answer has the ids, labels and entries, and the version and the count in its header.
  Answer Read(const Proto<v1::ReadPointsRequest>& request) const;

  // These two expect to succeed. Load creates the set, with the points' dimension and type.
  void Append(const std::string& name, kernels::PointsView points) const;
  void Load(const std::string& name, kernels::PointsView points,
            const Proto<v1::Schema>& schema = "") const;

  Answer Nearest(const Proto<v1::NearestRequest>& request) const;
  Answer Radius(const Proto<v1::RadiusRequest>& request) const;
  Answer Matrix(const Proto<v1::MatrixRequest>& request) const;
  Answer Reduce(const Proto<v1::ReduceRequest>& request) const;
  // Sends `messages` on one Pipeline call, and closes it.
  Answers Pipe(const std::vector<Proto<v1::PipelineRequest>>& messages) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<v1::VernierService::Stub> stub_;
};

}  // namespace vernier::test
