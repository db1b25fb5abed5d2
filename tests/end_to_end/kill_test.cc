// Kills a real server under load, again and again: 5 times, or 200 if VERNIER_TEST_FULL is set.
#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "client/client.h"
#include "gtest/gtest.h"
#include "tests/client/files.h"
#include "tests/end_to_end/process.h"

namespace vernier::test {
namespace {

constexpr int64_t kDimension = 4;
constexpr int64_t kKeys = 400;  // Of each writer.

// For each key, the number of the change that last wrote it.
using State = std::map<int64_t, int64_t>;

struct Change {
  enum class Kind : uint8_t { kUpsert, kDelete, kReplace };

  State After(State state) const {
    if (kind == Kind::kReplace) state.clear();
    for (const int64_t key : keys) {
      state.erase(key);
      if (kind != Kind::kDelete) state[key] = number;
    }
    return state;
  }

  Kind kind = Kind::kUpsert;
  int64_t number = 0;
  std::vector<int64_t> keys;
};

std::vector<double> RowOf(int64_t key, int64_t change) {
  return {static_cast<double>(key), static_cast<double>(change), 0.1 * key, 0.1 * change};
}

// Changes its own keys of a set, one change at a time, and knows what they must hold.
class Writer {
 public:
  // One that is alone in its set also replaces it, and uses string ids.
  Writer(int index, std::string set, bool alone)
      : set_(std::move(set)), alone_(alone), first_key_(index * kKeys), random_(index) {}

  // Makes a new change, or repeats the one that was not acknowledged.
  absl::Status Step(const Client& client) {
    if (!pending_) pending_ = Draw();
    const absl::StatusOr<int64_t> version = Send(client, *pending_);
    if (!version.ok()) return version.status();
    EXPECT_GT(*version, version_);
    EXPECT_TRUE(!alone_ || *version == version_ + 1) << "a change was made twice";
    version_ = *version;
    state_ = pending_->After(std::move(state_));
    last_ = std::exchange(pending_, std::nullopt);
    return absl::OkStatus();
  }

  void CheckAfterRestart(const Client& client) {
    const State found = Read(client);
    if (pending_ && found != state_) {
      ASSERT_EQ(found, pending_->After(state_)) << set_ << " has part of a change, or lost one";
      ++survivors_;
    } else {
      ASSERT_EQ(found, state_) << set_ << " lost an acknowledged change";
    }
    if (last_) {
      EXPECT_EQ(Send(client, *last_).value_or(0), version_) << "a request id was forgotten";
    }
    interrupted_ += pending_ ? 1 : 0;
    ASSERT_EQ(Step(client), absl::OkStatus());
    ASSERT_EQ(Read(client), state_);
  }

  int interrupted() const { return interrupted_; }  // Changes that a kill left unacknowledged.
  int survivors() const { return survivors_; }      // Those of them that had happened.

 private:
  Change Draw() {
    Change change = {.number = ++changes_};
    const uint64_t dice = random_() % 8;
    if (dice < 2) change.kind = Change::Kind::kDelete;
    if (dice == 2 && alone_) change.kind = Change::Kind::kReplace;
    const uint64_t gap = uint64_t{2} << random_() % 7;
    for (uint64_t key = random_() % gap; key < kKeys; key += 1 + random_() % gap) {
      change.keys.push_back(first_key_ + static_cast<int64_t>(key));
    }
    return change;
  }

  absl::StatusOr<int64_t> Send(const Client& client, const Change& change) const {
    const std::string request = std::to_string(first_key_) + "/" + std::to_string(change.number);
    IdList ids;
    std::vector<double> values;
    for (const int64_t key : change.keys) {
      alone_ ? ids.string_ids.push_back(std::to_string(key)) : ids.ids.push_back(key);
      for (const double value : RowOf(key, change.number)) values.push_back(value);
    }
    if (change.kind == Change::Kind::kDelete) {
      const auto result = client.DeletePoints(set_, ids, {.request_id = request});
      if (!result.ok()) return result.status();
      return result->version;
    }
    const std::vector<Labels> labels(change.keys.size(), {std::to_string(change.number)});
    const PointsView points(values, kDimension);
    std::vector<WriteBatch> messages;
    for (int64_t first = 0; first < points.rows(); first += 64) {
      const int64_t count = std::min<int64_t>(64, points.rows() - first);
      messages.push_back({points.Slice(first, count), IdsView(ids).Slice(first, count),
                          std::span(labels).subspan(first, count)});
    }
    const auto result = client.Write(
        set_, messages, {.replace = change.kind == Change::Kind::kReplace, .request_id = request});
    if (!result.ok()) return result.status();
    return result->version;
  }

  State Read(const Client& client) const {
    State state;
    for (const absl::StatusOr<StoredPoints>& piece : client.ReadPoints(set_)) {
      EXPECT_EQ(piece.status(), absl::OkStatus());
      if (piece.ok()) AddOwnRows(*piece, state);
    }
    return state;
  }

  void AddOwnRows(const StoredPoints& piece, State& state) const {
    for (int64_t row = 0; row < piece.points.rows(); ++row) {
      const int64_t key = alone_ ? std::stoll(piece.ids.string_ids[row]) : piece.ids.ids[row];
      if (key < first_key_ || key >= first_key_ + kKeys) continue;
      const auto change = static_cast<int64_t>(piece.points.At(row, 1));
      EXPECT_EQ(ToFloat64(piece.points.Slice(row, 1)), RowOf(key, change));
      EXPECT_EQ(piece.labels[row], Labels{std::to_string(change)});
      EXPECT_TRUE(state.emplace(key, change).second) << key << " is there twice";
    }
  }

  std::string set_;
  bool alone_;
  int64_t first_key_;
  std::mt19937_64 random_;
  int64_t changes_ = 0;
  int64_t version_ = 1;
  State state_;  // As acknowledged.
  std::optional<Change> last_;
  std::optional<Change> pending_;
  int interrupted_ = 0;
  int survivors_ = 0;
};

// Writes and queries until `count` changes are acknowledged. The kill then finds the other writers
// wherever they happen to be.
void KillUnderLoad(Process& server, const Client& client, std::deque<Writer>& writers, int count) {
  std::atomic<bool> killed = false;
  std::atomic<int> left = count;
  const auto kill = [&] {
    killed = true;
    server.Signal(SIGKILL);
  };
  const auto check = [&](const absl::Status& status) {
    if (status.ok() || killed) return;
    ADD_FAILURE() << status;
    kill();
  };
  {
    std::deque<std::jthread> threads;
    for (Writer& writer : writers) {
      threads.emplace_back([&] {
        while (!killed) {
          check(writer.Step(client));
          if (--left == 0) kill();
        }
      });
    }
    const Points query(RowOf(1, 1), kDimension);
    while (!killed) check(client.NearestTable("shared", query, {.k = 3}).status());
  }
  EXPECT_EQ(server.Wait(), -1) << server.output();
}

TEST(KillTest, LosesNoAcknowledgedChangeAndShowsNoPartOfOne) {
  const int kills = std::getenv("VERNIER_TEST_FULL") == nullptr ? 5 : 200;
  const Scratch data;
  std::deque<Writer> writers;
  for (int i = 0; i < 4; ++i) writers.emplace_back(i, i == 0 ? "own" : "shared", i == 0);
  std::mt19937 random(7);
  for (int round = 0; round <= kills && !HasFailure(); ++round) {
    SCOPED_TRACE(testing::Message() << "after " << round << " kills");
    Process server({Sibling("vernier-server"), "--listen", "127.0.0.1:0", "--backend", "cpu",
                    "--data-dir", data.path()});
    const std::string address = server.ReadAfter("Listening on ");
    ASSERT_NE(address, "") << server.output();
    const Client client(address, {.retry = {.max_attempts = 1}});
    if (round == 0) {
      client.CreateSet("own", {.dimension = kDimension, .id_type = IdType::kString}).value();
      client.CreateSet("shared", {.dimension = kDimension}).value();
    }
    for (Writer& writer : writers) writer.CheckAfterRestart(client);
    if (round < kills) KillUnderLoad(server, client, writers, 1 + static_cast<int>(random() % 24));
  }

  int interrupted = 0;
  int survivors = 0;
  for (const Writer& writer : writers) {
    interrupted += writer.interrupted();
    survivors += writer.survivors();
  }
  EXPECT_GT(interrupted, 0);
  RecordProperty("interrupted", interrupted);
  RecordProperty("survivors", survivors);
}

}  // namespace
}  // namespace vernier::test
