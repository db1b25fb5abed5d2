// Times queries through the client library, against a server in this process, over loopback TCP.
// Writes `id<TAB>median milliseconds` for each id that a pattern matches, and checks each answer.

#include <getopt.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "client/client.h"
#include "tests/benchmarks/check.h"
#include "tests/end_to_end/test_server.h"
#include "tests/support/generate.h"

namespace vernier::benchmarks {
namespace {

using test::PointSet;

constexpr char kUsage[] =
    "usage: vernier-rpc-benchmarks [PART_OF_ID] [--seed N] [--backend auto|cpu|cuda] [--shrink N]";

struct Flags {
  std::string pattern;
  uint64_t seed = std::random_device()();
  std::string backend = "auto";
  int64_t shrink = 1;  // Divides the numbers of points, queries and calls, for a trial.
};

template <typename T>
const T& Must(const absl::StatusOr<T>& result) {
  if (!result.ok()) throw std::runtime_error(std::string(result.status().message()));
  return *result;
}

PointsView ViewOf(const PointSet& points) {
  const bool single = points.type() == kernels::DataType::kFloat32;
  return {points.bytes(), single ? DataType::kFloat32 : DataType::kFloat64, points.dim()};
}

// Stars from 1 to 5, of which a viewer has given about one in sixteen.
void Ratings(test::Random& random, int64_t /*index*/, std::span<double> row) {
  for (double& stars : row) stars = random.OneIn(16) ? static_cast<double>(1 + random.Below(5)) : 0;
}

// Lists in the caller's own memory, one after another.
struct Lists {
  void Read(Stream<NeighborBatch> stream) {
    ids.clear();
    distances.clear();
    starts.assign(1, 0);
    for (const absl::StatusOr<NeighborBatch>& batch : stream) {
      for (const NeighborList& list : Must(batch).lists) {
        ids.insert(ids.end(), list.ids.begin(), list.ids.end());
        distances.insert(distances.end(), list.distances.begin(), list.distances.end());
        if (!list.continues) starts.push_back(std::ssize(ids));
      }
    }
  }

  std::vector<kernels::Neighbor> Of(int64_t query) const {
    std::vector<kernels::Neighbor> list;
    for (int64_t i = starts.at(query); i < starts.at(query + 1); ++i) {
      list.push_back({distances[i], ids[i]});
    }
    return list;
  }

  std::vector<int64_t> ids;
  std::vector<double> distances;
  std::vector<int64_t> starts;
};

class Bench {
 public:
  Bench(Flags flags, const kernels::DeviceOptions& device)
      : flags_(std::move(flags)), server_(device), client_(server_.address()) {}

  void RunAll() {
    Similarities<float>("");
    Similarities<double>("/float64");
    if (Wanted("rpc/latency/d128")) {
      Latency("rpc/latency/d128", Load("d128", test::Gaussian, 1'000'000, 128), "d128",
              test::Gaussian);
    }
    if (Wanted("rpc/latency/d3") || Wanted("rpc/radius/list")) {
      const PointSet cube = Load("d3", test::Uniform, 15'000'000, 3);
      if (Wanted("rpc/latency/d3")) Latency("rpc/latency/d3", cube, "d3", test::Uniform);
      if (Wanted("rpc/radius/list")) RadiusLists("rpc/radius/list", cube, "d3");
    }
    if (reported_ == 0) throw std::runtime_error("no id contains " + flags_.pattern);
  }

 private:
  bool Wanted(const std::string& id) const { return id.find(flags_.pattern) != std::string::npos; }
  int64_t Shrunk(int64_t count) const { return std::max<int64_t>(count / flags_.shrink, 4); }

  PointSet Load(const std::string& name, const test::Distribution& draw, int64_t rows, int dim,
                kernels::DataType type = kernels::DataType::kFloat32) const {
    PointSet points = test::Generate(draw, type, Shrunk(rows), dim, flags_.seed);
    Must(client_.CreateSet(name, {.dimension = dim, .type = ViewOf(points).type()}));
    Must(client_.Write(name, ViewOf(points)));
    return points;
  }

  // The median time of call(0), call(1) and so on, less the first quarter, which warm up.
  template <typename Call>
  static double MedianMilliseconds(int64_t calls, const Call& call) {
    std::vector<double> times;
    for (int64_t i = 0; i < calls; ++i) {
      const auto start = std::chrono::steady_clock::now();
      call(i);
      const std::chrono::duration<double, std::milli> time =
          std::chrono::steady_clock::now() - start;
      if (i >= calls / 4) times.push_back(time.count());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  void Report(const std::string& id, double milliseconds) {
    std::cout << id << '\t' << milliseconds << '\n' << std::flush;
    ++reported_;
  }

  // Of 943 viewers over 1,682 films.
  template <typename T>
  void Similarities(const std::string& suffix) {
    const std::string name = "ratings" + suffix;
    const PointSet ratings = Load(name, Ratings, 943, 1682, kernels::kTypeOf<T>);
    const int64_t rows = ratings.rows();
    for (const auto& [metric, kind] : {std::pair{"euclidean", kernels::MetricKind::kEuclidean},
                                       {"cityblock", kernels::MetricKind::kCityblock},
                                       {"cosine", kernels::MetricKind::kCosine},
                                       {"correlation", kernels::MetricKind::kCorrelation}}) {
      const std::string id = "rpc/similarity/" + (metric + suffix);
      if (!Wanted(id)) continue;
      const MatrixOptions options = {.metric = Must(ParseMetric(metric)), .similarity = true};
      std::vector<T> matrix(rows * rows);
      const double time = MedianMilliseconds(Shrunk(40), [&](int64_t /*call*/) {
        for (const absl::StatusOr<MatrixBlock>& block : client_.Matrix(name, Self{}, options)) {
          const int64_t first = Must(block).first_row * rows + block->first_column;
          std::ranges::copy(std::get<std::span<const T>>(block->entries), matrix.begin() + first);
        }
      });
      CheckSimilarities({{{kind}}, ratings, ratings},
                        {matrix.data(), ratings.type(), rows, static_cast<int>(rows)},
                        test::Random(flags_.seed));
      Report(id, time);
    }
  }

  // One query at a time, each a new one.
  void Latency(const std::string& id, const PointSet& points, const std::string& set,
               const test::Distribution& draw) {
    constexpr int64_t kK = 10;
    const PointSet queries =
        test::Generate(draw, points.type(), Shrunk(2000), points.dim(), flags_.seed + 1);
    Lists lists;
    const double time = MedianMilliseconds(queries.rows(), [&](int64_t query) {
      lists.Read(client_.Nearest(set, ViewOf(queries).Slice(query, 1), {.k = kK}));
    });
    CheckList({{}, points, queries}, queries.rows() - 1, {.limit = kK}, lists.Of(0));
    Report(id, time);
  }

  // 300,000 queries of about 32 hits each.
  void RadiusLists(const std::string& id, const PointSet& cube, const std::string& set) {
    const double radius = 0.00799 * std::cbrt(static_cast<double>(flags_.shrink));
    const PointSet queries =
        test::Generate(test::Uniform, cube.type(), Shrunk(300'000), 3, flags_.seed + 1);
    Lists lists;
    const double time = MedianMilliseconds(Shrunk(12), [&](int64_t /*call*/) {
      lists.Read(client_.Radius(set, ViewOf(queries), {.radius = radius}));
    });
    for (const int64_t query : {int64_t{0}, queries.rows() / 2, queries.rows() - 1}) {
      CheckList({{}, cube, queries}, query, {.max_distance = radius}, lists.Of(query));
    }
    Report(id, time);
  }

  Flags flags_;
  test::TestServer server_;
  Client client_;
  int reported_ = 0;
};

Flags ParseFlags(int argc, char** argv) {
  constexpr std::array<option, 4> kOptions = {{{"seed", required_argument, nullptr, 's'},
                                               {"backend", required_argument, nullptr, 'b'},
                                               {"shrink", required_argument, nullptr, 'n'}}};
  Flags flags;
  for (int flag = 0; (flag = getopt_long(argc, argv, "", kOptions.data(), nullptr)) != -1;) {
    if (flag == '?') throw std::runtime_error(kUsage);
    if (flag == 's') flags.seed = std::stoull(optarg);
    if (flag == 'b') flags.backend = optarg;
    if (flag == 'n') flags.shrink = std::stoll(optarg);
  }
  if (optind < argc) flags.pattern = argv[optind++];
  if (optind < argc || flags.shrink < 1) throw std::runtime_error(kUsage);
  return flags;
}

kernels::DeviceOptions ChooseDevice(const std::string& backend) {
  if (backend == "cpu") return test::kCpu;
  if (backend == "cuda") return test::kCuda;
  if (backend != "auto") throw std::runtime_error(kUsage);
  return absl::IsNotFound(test::SharedEngine(test::kCuda).status()) ? test::kCpu : test::kCuda;
}

void Main(int argc, char** argv) {
  const Flags flags = ParseFlags(argc, argv);
  const kernels::DeviceOptions device = ChooseDevice(flags.backend);
  std::cerr << "seed: " << flags.seed << '\n'
            << "device: " << Must(test::SharedEngine(device))->Describe() << '\n';
  Bench(flags, device).RunAll();
}

}  // namespace
}  // namespace vernier::benchmarks

int main(int argc, char** argv) {
  try {
    vernier::benchmarks::Main(argc, argv);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "vernier-rpc-benchmarks: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
