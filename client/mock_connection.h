// A Connection for tests that use GoogleMock.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "client/connection.h"
#include "gmock/gmock.h"

namespace vernier {

class MockConnection : public Connection {
 public:
  MOCK_METHOD(absl::StatusOr<v1::CreateSetResponse>, CreateSet,
              (const v1::CreateSetRequest&, absl::Time), (const, override));
  MOCK_METHOD(absl::StatusOr<v1::GetSetResponse>, GetSet, (const v1::GetSetRequest&, absl::Time),
              (const, override));
  MOCK_METHOD(std::unique_ptr<Reader<v1::ListSetsResponse>>, ListSets, (absl::Time),
              (const, override));
  MOCK_METHOD(absl::StatusOr<v1::DeleteSetResponse>, DeleteSet,
              (const v1::DeleteSetRequest&, absl::Time), (const, override));
  MOCK_METHOD(absl::StatusOr<v1::WritePointsResponse>, WritePoints, (const NextWrite&, absl::Time),
              (const, override));
  MOCK_METHOD(absl::StatusOr<v1::DeletePointsResponse>, DeletePoints,
              (const v1::DeletePointsRequest&, absl::Time), (const, override));
  MOCK_METHOD(std::unique_ptr<Reader<v1::ReadPointsResponse>>, ReadPoints,
              (const v1::ReadPointsRequest&, absl::Time), (const, override));
  MOCK_METHOD(absl::StatusOr<v1::GetStatsResponse>, GetStats, (absl::Time), (const, override));
  MOCK_METHOD(std::unique_ptr<Reader<v1::TaggedAnswer>>, Start,
              (const v1::TaggedQuery&, absl::Time), (const, override));
  MOCK_METHOD(void, Fetch, (const v1::TaggedQuery&, absl::Time, Fetched), (const, override));
  MOCK_METHOD(std::unique_ptr<Pipeline>, OpenPipeline, (), (const, override));
  MOCK_METHOD(absl::Time, Now, (), (const, override));
  MOCK_METHOD(void, After, (absl::Duration, std::function<void()>), (const, override));
};

// A reply that has these messages, and then ends with `status`.
template <typename Response>
class CannedReply final : public Connection::Reader<Response> {
 public:
  explicit CannedReply(std::vector<Response> messages, absl::Status status = absl::OkStatus())
      : messages_(std::move(messages)), status_(std::move(status)) {}

  absl::StatusOr<bool> Read(Response& response) override {
    if (next_ < messages_.size()) {
      response = messages_[next_++];
      return true;
    }
    if (!status_.ok()) return status_;
    return false;
  }

 private:
  std::vector<Response> messages_;
  absl::Status status_;
  size_t next_ = 0;
};

}  // namespace vernier
