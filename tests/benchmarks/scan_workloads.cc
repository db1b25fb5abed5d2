// The benchmarks of many dimensions.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/benchmarks/workload.h"

namespace vernier::benchmarks {
namespace {

using kernels::DataType;
using kernels::MetricKind;
using kernels::Path;
using test::Random;

constexpr int64_t kMostQueries = 10'000;

// Calls `adjust` on the searches for 10 neighbours of one query, a batch and a large batch.
template <typename Adjust>
void AddVariant(Workloads& all, const Cloud& cloud, const std::string& name, const Adjust& adjust) {
  for (const int64_t m : {int64_t{1}, int64_t{1024}, kMostQueries}) {
    adjust(all.emplace_back(
        Nearest(absl::StrCat("scan/d", cloud.dim, "/m", m, "/k10/", name), cloud, 10, m)));
  }
}

void AddVariant(Workloads& all, const Cloud& cloud) {
  AddVariant(all, cloud, cloud.name, [](const Workload&) {});
}

void AddTargets(Workloads& all, int dim) {
  const Cloud cloud = Gaussian(kMillion, dim);
  const std::string prefix = absl::StrCat("scan/d", dim);
  const auto add = [&](int64_t m, int64_t k) {
    all.push_back(Nearest(absl::StrCat(prefix, "/m", m, "/k", k), cloud, k, m));
  };
  for (const int64_t m : {1, 64, 1024, 10'000}) add(m, 10);
  add(10'000, 100);
  if (dim == 128) {
    add(1024, 1000);
    all.emplace_back(Within(prefix + "/m10000/radius", cloud, std::sqrt(160))).queries = 10'000;
    for (const char* share : {"0.5", "0.01", "0.0001"}) {
      AddVariant(all, cloud, absl::StrCat("live-", share),
                 [&](Workload& each) { each.live_share = std::stod(share); });
    }
  }
  all.push_back(Build(prefix + "/size", cloud, Figure::kSizeRatio));
  all.push_back(Build(prefix + "/build", cloud));
  AddVariant(all, cloud, "int8", [](Workload& each) { each.path = Path::kByteScan; });
  AddVariant(all, cloud, "fp16", [](Workload& each) { each.path = Path::kHalfScan; });
  for (const auto& [name, kind] :
       {std::pair("cosine", MetricKind::kCosine),
        std::pair("correlation", MetricKind::kCorrelation), std::pair("dot", MetricKind::kDot)}) {
    AddVariant(all, cloud, name, [kind](Workload& each) { each.space.metric.kind = kind; });
  }
  AddVariant(all, Gaussian(kMillion, dim, DataType::kFloat64), "float64", [](const Workload&) {});
}

// Bytes, mostly small, that share a pattern with some others and are scaled to one length and cut
// off, as SIFT descriptors are.
void SiftLike(Random& random, int64_t /*index*/, std::span<double> row) {
  Random pattern(0, random.Below(256));
  double squares = 0;
  for (double& value : row) {
    value = std::pow(pattern.Normal() + 0.7 * random.Normal(), 2);
    squares += value * value;
  }
  for (double& value : row) value = std::min(std::floor(512 * value / std::sqrt(squares)), 140.0);
}

test::Distribution TightClusters(int count) {
  return [=](Random& random, int64_t /*index*/, std::span<double> row) {
    Random cluster(0, random.Below(count));
    for (double& value : row) value = 1000 * cluster.Normal() + random.Normal();
  };
}

// Shells that shrink to half their size, so that each row is likely to beat all before it.
void Shrinking(Random& random, int64_t index, std::span<double> row) {
  for (double& value : row) value = random.Normal() * (2 - static_cast<double>(index) / kMillion);
}

// One row in ten is a copy of one of `originals`.
test::Distribution TenthCopied(int originals) {
  return [=](Random& random, int64_t index, std::span<double> row) {
    Random original(0, random.Below(originals));
    test::Gaussian(random.OneIn(10) ? original : random, index, row);
  };
}

void AddHardData(Workloads& all) {
  const auto cloud = [](const char* name, test::Distribution draw) {
    return Cloud{name, std::move(draw), kMillion, 128};
  };
  AddVariant(all, cloud("sift-like", SiftLike));
  AddVariant(all, cloud("offset", test::Affine(test::Gaussian, 1, 10'000)));
  AddVariant(all, cloud("clusters-1000", TightClusters(1000)));
  AddVariant(all, cloud("clusters-100", TightClusters(100)));
  AddVariant(all, cloud("clusters-10", TightClusters(10)));
  AddVariant(all, cloud("far-to-near", Shrinking), "far-to-near",
             [](Workload& each) { each.draw_queries = test::Gaussian; });
  AddVariant(all, cloud("copies-of-1", TenthCopied(1)));
  AddVariant(all, cloud("copies-of-10000", TenthCopied(10'000)));
  AddVariant(all, cloud("loud-axis", test::LoudAxis));
  AddVariant(all, cloud("heavy-tails", test::HeavyTails));
}

// A 10 M set of more than 384 dimensions is left out for the time that it takes to make.
void AddSweep(Workloads& all) {
  for (const int dim : {17, 50, 96, 100, 300, 384, 960, 1536, 4096}) {
    for (const int64_t n : {int64_t{10'000}, int64_t{100'000}, kMillion, 10 * kMillion}) {
      if (n > kMillion && dim > 384) continue;  // The workbench would run out of memory.
      for (const int64_t m : {int64_t{1}, int64_t{100}, n > kMillion ? 1000 : kMostQueries}) {
        for (const int64_t k : {1, 100, 10'000}) {
          all.push_back(Nearest(absl::StrCat("sweep/d", dim, "/n", n, "/m", m, "/k", k),
                                Gaussian(n, dim), k, m));
        }
      }
    }
  }
}

}  // namespace

void AddScans(Workloads& all) {
  AddTargets(all, 128);
  AddHardData(all);
  AddTargets(all, 768);
  AddVariant(all, Gaussian(kMillion, 128), "portable",
             [](Workload& each) { each.portable = true; });
  AddSweep(all);
}

void AddScansOfFile(Workloads& all, const std::string& path, int dim) {
  const auto values =
      std::make_shared<std::vector<float>>(std::filesystem::file_size(path) / sizeof(float));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(values->data()), std::ssize(*values) * sizeof(float));
  const int64_t rows = std::ssize(*values) / dim - kMostQueries;
  if (rows < 1) throw std::runtime_error(path + " has too few rows");
  const auto from = [&](int64_t first) -> test::Distribution {
    return [=](Random& /*random*/, int64_t index, std::span<double> row) {
      std::copy_n(values->data() + (first + index) * dim, dim, row.begin());
    };
  };
  AddVariant(all, {"file", from(kMostQueries), rows, dim}, "file",
             [&](Workload& each) { each.draw_queries = from(0); });
  AddVariant(all, Gaussian(rows, dim), "file-shape", [](const Workload&) {});
}

}  // namespace vernier::benchmarks
