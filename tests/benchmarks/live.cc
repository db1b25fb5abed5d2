// What writes and filters cost a query, and how long a restart takes, on a real vernier-server with
// a real data directory. Usage: vernier-live-benchmarks [ROWS [SECONDS]]
#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/client/files.h"
#include "tests/end_to_end/caller.h"
#include "tests/end_to_end/process.h"
#include "tests/support/generate.h"

namespace vernier::test {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr kernels::DataType kFloat32 = kernels::DataType::kFloat32;
constexpr int kWriteRows = 100;
constexpr std::chrono::milliseconds kWritePeriod(10);
// A point has the label "1/n" if its id is a multiple of n.
constexpr int kLabelPeriods[] = {2, 100, 10'000};

void Require(const Ending& ending) {
  if (!ending.ok()) throw std::runtime_error(ending.message);
}

void Add(kernels::PointsView values, const std::vector<int64_t>& ids, v1::WritePointsRequest& to) {
  *to.mutable_points() = ToPoints(values);
  for (const int64_t id : ids) {
    to.mutable_ids()->add_ids(id);
    v1::LabelList& labels = *to.add_labels();
    for (const int period : kLabelPeriods) {
      if (id % period == 0) labels.add_labels(absl::StrCat("1/", period));
    }
  }
}

// A server with one set.
class Bench {
 public:
  Bench(int64_t rows, int dim) : rows_(rows), points_(Generate(Gaussian, kFloat32, rows, dim, 1)) {
    Start();
    Require(caller_->Create(absl::StrCat("name: 's' schema { data_type: 1 dimension: ", dim, "}")));
    std::vector<Proto<v1::WritePointsRequest>> messages = {"header { set: 's' }"};
    for (int64_t first = 0; first < rows; first += 2048) {
      std::vector<int64_t> ids(std::min<int64_t>(2048, rows - first));
      std::iota(ids.begin(), ids.end(), first);
      Add(points_.view().Slice(first, std::ssize(ids)), ids, messages.emplace_back("").message);
    }
    messages.emplace_back(absl::StrCat("commit { row_count: ", rows, " }"));
    Require(caller_->Write(messages));
  }

  // Each query is a point that is never overwritten, and so must find itself.
  double Query(const std::string& label) {
    auto request = Parse<v1::NearestRequest>("data { set: 's' } k: 10");
    const int64_t id = random_.Below((rows_ - 1) / 10'000 + 1) * 10'000;
    *request.mutable_queries()->mutable_points() = ToPoints(points_.view().Slice(id, 1));
    if (!label.empty()) request.mutable_filter()->add_any_labels(label);
    const Clock::time_point start = Clock::now();
    const Answer answer = caller_->Nearest(request);
    const Seconds elapsed = Clock::now() - start;
    Require(answer);
    if (answer.lists.at(0).at(0).id != id) throw std::runtime_error("An answer is wrong.");
    return elapsed.count();
  }

  void Report(const std::string& name, Seconds duration, const std::string& label = "") {
    std::vector<double> times;
    for (const auto end = Clock::now() + duration; times.empty() || Clock::now() < end;) {
      times.push_back(1e3 * Query(label));
    }
    std::ranges::sort(times);
    absl::PrintF("%-28s p50 %.3f ms  p99 %.3f ms  (%d queries)\n", name, times[times.size() / 2],
                 times[times.size() * 99 / 100], times.size());
  }

  // Overwrites random points at a steady rate, and says what rate it kept.
  void Upsert(const std::stop_token& stop) const {
    const Caller caller(address_);
    const PointSet values = Generate(Gaussian, kFloat32, 1 << 17, points_.dim(), 2);
    Random random(3);
    const Clock::time_point start = Clock::now();
    int64_t writes = 0;
    for (; !stop.stop_requested(); std::this_thread::sleep_until(start + ++writes * kWritePeriod)) {
      std::vector<int64_t> ids;
      while (ids.size() < kWriteRows) {
        const int64_t id = random.Below(rows_);
        if (id % 10'000 != 0 && std::ranges::count(ids, id) == 0) ids.push_back(id);
      }
      auto message = Parse<v1::WritePointsRequest>("header { set: 's' }");
      message.mutable_commit()->set_row_count(kWriteRows);
      Add(values.view().Slice(writes * kWriteRows % (values.rows() - kWriteRows), kWriteRows), ids,
          message);
      Require(caller.Write({message}));
    }
    absl::PrintF("%.0f upserts a second\n",
                 static_cast<double>(writes * kWriteRows) / Seconds(Clock::now() - start).count());
  }

  void Restart() {
    server_->Signal(SIGTERM);
    server_->Wait();
    Clock::time_point start = Clock::now();
    std::vector<char> buffer(4 << 20);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch_.path())) {
      if (!entry.is_regular_file()) continue;
      for (std::ifstream file(entry.path()); file.read(buffer.data(), std::ssize(buffer));) {
      }
    }
    const Seconds reading = Clock::now() - start;
    start = Clock::now();
    Start();
    Query("");
    absl::PrintF("%-28s %.2f s to the first answer; reading the files takes %.2f s\n%s",
                 absl::StrCat("restart/d", points_.dim()), Seconds(Clock::now() - start).count(),
                 reading.count(), server_->output());
  }

 private:
  void Start() {
    server_.emplace(std::vector<std::string>{Sibling("vernier-server"), "--listen", "127.0.0.1:0",
                                             "--data-dir", scratch_.path()});
    address_ = server_->ReadAfter("Listening on ");
    if (address_.empty()) throw std::runtime_error(server_->output());
    caller_.emplace(address_);
  }

  const int64_t rows_;
  const PointSet points_;
  Random random_{4};
  Scratch scratch_;
  std::optional<Process> server_;
  std::string address_;
  std::optional<Caller> caller_;
};

void Run(int64_t rows, Seconds duration) {
  {
    Bench bench(rows, 128);
    bench.Report("warm-up", duration / 8);
    bench.Report("idle", duration / 4);
    for (const int period : kLabelPeriods) {
      bench.Report(absl::StrCat("filter/1-in-", period), duration / 8, absl::StrCat("1/", period));
    }
    const std::jthread writer(std::bind_front(&Bench::Upsert, &bench));
    bench.Report("upserts", duration);
    bench.Report("upserts/filter/1-in-100", duration / 8, "1/100");
  }
  Bench(rows, 768).Restart();
}

}  // namespace
}  // namespace vernier::test

int main(int argc, char** argv) try {
  vernier::test::Run(argc > 1 ? std::max(std::stoll(argv[1]), 1000LL) : 1'000'000,
                     vernier::test::Seconds(argc > 2 ? std::stod(argv[2]) : 8));
} catch (const std::exception& error) {
  absl::FPrintF(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
