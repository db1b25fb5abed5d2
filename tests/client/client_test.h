// What the tests of the client library share.
#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "client/client.h"
#include "gtest/gtest.h"
#include "tests/end_to_end/test_server.h"
#include "tests/support/backends.h"

namespace vernier::test {

using Neighbors = std::vector<Neighbor>;

// Everything in a stream's pieces, which must all be OK.
template <typename Piece>
auto All(Stream<Piece> stream) {
  std::vector<std::ranges::range_value_t<Piece>> items;
  for (const absl::StatusOr<Piece>& piece : stream) {
    EXPECT_TRUE(piece.ok()) << piece.status();
    if (piece.ok()) items.insert(items.end(), piece->begin(), piece->end());
  }
  return items;
}

// The status of a stream's last element.
template <typename Piece>
absl::Status Outcome(Stream<Piece> stream) {
  absl::Status last;
  for (const absl::StatusOr<Piece>& piece : stream) {
    EXPECT_TRUE(last.ok()) << "a piece came after a failure";
    last = piece.status();
  }
  return last;
}

struct WholeMatrix {
  explicit WholeMatrix(Stream<MatrixBlock> stream) {
    for (const absl::StatusOr<MatrixBlock>& block : stream) {
      EXPECT_TRUE(block.ok()) << block.status();
      if (block.ok()) Add(*block);
    }
  }

  void Add(const MatrixBlock& block) {
    info = block.info;
    is_float32 = block.entries.index() == 0;
    row_ids.insert(row_ids.end(), block.row_ids.begin(), block.row_ids.end());
    column_ids.insert(column_ids.end(), block.column_ids.begin(), block.column_ids.end());
    const int64_t start = block.first_row * block.columns + block.first_column;
    const auto append = [&](auto more) {
      EXPECT_TRUE(more.empty() || start == std::ssize(entries));
      entries.insert(entries.end(), more.begin(), more.end());
    };
    std::visit(append, block.entries);
  }

  ReplyInfo info;
  bool is_float32 = false;
  std::vector<int64_t> row_ids;
  std::vector<int64_t> column_ids;
  std::vector<double> entries;
};

// The points 0, 1, 2 and so on, in one dimension.
inline std::vector<double> Line(int64_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

inline Points At(std::vector<double> values) { return {std::move(values), 1}; }

inline Neighbors All(const NeighborTable& table) {
  NeighborBatch batch;
  for (int64_t query = 0; query < table.size(); ++query) batch.lists.push_back(table[query]);
  return {batch.begin(), batch.end()};
}

// Starts with the set "line" of 100 points.
class ClientTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    server_.emplace(GetParam());
    client_.emplace(server_->address());
    Load("line", Line(100));
  }

  const Client& client() const { return *client_; }
  Client Connect(const ClientOptions& options) const { return Client(server_->address(), options); }
  // Its requests hold 100 queries of one float64 each.
  Client Splitter() const { return Connect({.max_request_bytes = 1024 + 807}); }

  void Load(const std::string& name, const std::vector<double>& values) const {
    ASSERT_EQ(client().CreateSet(name, {.dimension = 1}).status(), absl::OkStatus());
    ASSERT_EQ(client().Write(name, PointsView(values, 1)).status(), absl::OkStatus());
  }

 private:
  std::optional<TestServer> server_;
  std::optional<Client> client_;
};

}  // namespace vernier::test
