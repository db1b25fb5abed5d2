// The cases in which cpu_peers.py compares the CPU backend with its peers. An id holds all that a
// peer needs to repeat its case.
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/metric/whitening.h"
#include "tests/benchmarks/workload.h"

namespace vernier::benchmarks {
namespace {

using kernels::DataType;
using kernels::MetricKind;
using kernels::Whitening;

std::string IdOf(const std::string& name, const Cloud& cloud) {
  return absl::StrCat("cpu/", name, "/n", cloud.rows, "/d", cloud.dim);
}

void AddNearest(Workloads& all, const char* name, const Cloud& cloud, int64_t m, int64_t k) {
  all.push_back(Nearest(absl::StrCat(IdOf(name, cloud), "/m", m, "/k", k), cloud, k, m));
}

void AddFlat(Workloads& all) {
  const Cloud cloud = Gaussian(kMillion, 128);
  all.push_back(Build(IdOf("flat/build", cloud), cloud));
  for (const int64_t m : {1, 16, 1000}) AddNearest(all, "flat/nearest", cloud, m, 10);
  AddNearest(all, "flat/nearest", Gaussian(100'000, 768), 1000, 100);
}

void AddTree(Workloads& all) {
  constexpr double kRadius = 0.0172;  // Holds 32 points.
  const Cloud cloud{"uniform", test::Uniform, 1'500'000, 3, DataType::kFloat64};
  all.push_back(Build(IdOf("tree/build", cloud), cloud));
  for (const int64_t k : {1, 16}) AddNearest(all, "tree/nearest", cloud, kTreeQueries, k);
  all.push_back(Within(absl::StrCat(IdOf("tree/within", cloud), "/m", kTreeQueries, "/r", kRadius),
                       cloud, kRadius));
}

void Bits(test::Random& random, int64_t /*index*/, std::span<double> row) {
  for (double& value : row) value = random.OneIn(2) ? 1 : 0;
}

// Their values do not bear on anyone's speed.
kernels::Metric WithParameters(MetricKind kind, int dim) {
  if (kind == MetricKind::kStandardizedEuclidean) {
    return {.kind = kind, .whitening = *Whitening::FromVariances(std::vector<double>(dim, 2))};
  }
  if (kind != MetricKind::kMahalanobis) return {kind, 3};
  std::vector<double> matrix(dim * dim, 1);
  for (int i = 0; i < dim; ++i) matrix[i * dim + i] = 2;
  return {.kind = kind, .whitening = *Whitening::FromInverseCovariance(std::move(matrix))};
}

void AddMatrices(Workloads& all, int dim) {
  using enum MetricKind;
  const Cloud reals{"uniform", test::Uniform, 4000, dim, DataType::kFloat64};
  const Cloud bits{"bits", Bits, reals.rows, dim, DataType::kFloat64};
  for (const auto& [name, kind] : {std::pair("euclidean", kEuclidean),
                                   {"sqeuclidean", kSquaredEuclidean},
                                   {"cityblock", kCityblock},
                                   {"chebyshev", kChebyshev},
                                   {"minkowski", kMinkowski},
                                   {"cosine", kCosine},
                                   {"correlation", kCorrelation},
                                   {"canberra", kCanberra},
                                   {"braycurtis", kBrayCurtis},
                                   {"jensenshannon", kJensenShannon},
                                   {"seuclidean", kStandardizedEuclidean},
                                   {"mahalanobis", kMahalanobis},
                                   {"hamming", kHamming},
                                   {"jaccard", kJaccard},
                                   {"dice", kDice}}) {
    const Cloud& cloud = kind == kHamming || kind == kJaccard || kind == kDice ? bits : reals;
    const bool slow = kind == kMinkowski || kind == kJensenShannon || kind == kMahalanobis;
    const int64_t m = slow && dim > 3 ? 100 : 1000;
    all.push_back({.id = absl::StrCat(IdOf(absl::StrCat("matrix/", name), cloud), "/m", m),
                   .figure = Figure::kMatrix,
                   .cloud = cloud,
                   .space = {WithParameters(kind, dim)},
                   .queries = m});
  }
}

void AddSums(Workloads& all) {
  for (const int dim : {3, 128}) {
    const Cloud cloud{"uniform", test::Uniform, dim == 3 ? 50'000 : 5000, dim};
    all.push_back({.id = IdOf("sums/euclidean", cloud) + "/m1000",
                   .figure = Figure::kSums,
                   .cloud = cloud,
                   .queries = 1000});
  }
}

}  // namespace

void AddCpuPeers(Workloads& all) {
  AddFlat(all);
  AddTree(all);
  for (const int dim : {3, 128}) AddMatrices(all, dim);
  AddSums(all);
}

}  // namespace vernier::benchmarks
