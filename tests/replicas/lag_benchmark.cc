// How long an acknowledged write takes to reach two readers. docs/replicas.md has the method.
//
//   vernier-lag-benchmark [BACKEND [POINTS [SETS]]]
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/client.h"
#include "tests/replicas/cluster.h"

namespace vernier::test {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kDimension = 128;
constexpr int kSamples = 100;

// Overwrites random runs of a set's points.
class Scribe {
 public:
  Scribe(const std::string& address, int64_t points, int64_t run)
      : client_(address), points_(points), values_(run * kDimension), ids_(run) {}

  int64_t Write() {
    for (float& value : values_) value = std::uniform_real_distribution<float>()(random_);
    const auto first = static_cast<int64_t>(random_() % (points_ - ids_.size() + 1));
    std::iota(ids_.begin(), ids_.end(), first);
    return client_.Write("s", {.points = PointsView(values_, kDimension), .ids = ids_})
        .value()
        .version;
  }

 private:
  Client client_;
  int64_t points_;
  std::vector<float> values_;
  std::vector<int64_t> ids_;
  std::mt19937 random_{std::random_device()()};
};

void Await(const std::vector<Client>& readers, int64_t version) {
  for (const Client& reader : readers) {
    while (reader.GetSet("s").value_or(SetInfo()).version < version) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

std::set<std::filesystem::path> Entries(const std::filesystem::path& directory) {
  return {std::filesystem::directory_iterator(directory), {}};
}

void Measure(const char* name, const std::filesystem::path& files,
             const std::vector<Client>& readers, Scribe& scribe) {
  std::vector<double> lags;
  std::set<std::filesystem::path> oldest = Entries(files);
  int checkpoints = 0;
  std::mt19937 random(std::random_device{}());
  for (int i = 0; i < kSamples; ++i) {
    // Or each write would come just after a poll.
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 100));
    const int64_t version = scribe.Write();
    const Clock::time_point acknowledged = Clock::now();
    Await(readers, version);
    lags.push_back(std::chrono::duration<double, std::milli>(Clock::now() - acknowledged).count());
    const auto is_gone = [](const auto& path) {
      return path.extension() == ".seg" && !exists(path);
    };
    checkpoints += std::ranges::any_of(oldest, is_gone) ? 1 : 0;
    oldest = Entries(files);
  }
  std::ranges::sort(lags);
  absl::PrintF("%-10s median %4.0f ms  p90 %4.0f ms  most %4.0f ms  checkpoints %d\n", name,
               lags[kSamples / 2], lags[kSamples * 9 / 10], lags.back(), checkpoints);
}

void Run(const std::string& backend, int64_t points, int sets) {
  const Cluster cluster(backend);
  const Client writer(cluster.writer());
  const std::vector<Client> readers = {Client(cluster.readers()[0]), Client(cluster.readers()[1])};
  writer.CreateSet("s", {.dimension = kDimension, .type = DataType::kFloat32}).value();
  const std::filesystem::path files = *Entries(cluster.directory() / "sets").begin();
  for (int i = 1; i < sets; ++i) writer.CreateSet(std::to_string(i), {.dimension = 1}).value();
  Await(readers, Scribe(cluster.writer(), points, points).Write());

  Scribe probe(cluster.writer(), points, 1);
  Measure("idle", files, readers, probe);
  // It rewrites as many points as the set has every five seconds, which keeps it being compacted.
  const std::jthread churn([&](const std::stop_token& stop) {
    Scribe scribe(cluster.writer(), points, points / 50);
    for (Clock::time_point next = Clock::now(); !stop.stop_requested();) {
      scribe.Write();
      std::this_thread::sleep_until(next += std::chrono::milliseconds(100));
    }
  });
  Measure("compacting", files, readers, probe);
}

}  // namespace
}  // namespace vernier::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a failure ends the run.
  vernier::test::Run(argc > 1 ? argv[1] : "auto", argc > 2 ? std::stoll(argv[2]) : 100'000,
                     argc > 3 ? std::stoi(argv[3]) : 2000);
}
