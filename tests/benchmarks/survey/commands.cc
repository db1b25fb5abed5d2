// The `vernier` command, from files to files.
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/io/read.h"
#include "tests/benchmarks/survey/cases.h"
#include "tests/benchmarks/survey/service.h"

namespace vernier::benchmarks {
namespace {

using kernels::Goal;

// A file of the scene's queries. It is written on first use, which is never timed.
std::string QueryFile(const Scene& scene, const std::string& extension) {
  const PointsView points = scene.queries;
  const std::string type = points.type() == DataType::kFloat32 ? "<f4" : "<f8";
  const std::string shape = absl::StrFormat("(%d, %d)", points.rows(), points.dimension());
  const std::string name =
      absl::StrCat(points.rows(), "x", points.dimension(), "x", points.row_bytes(), extension);
  if (std::filesystem::exists(scene.scratch.path() / name)) return scene.scratch.path() / name;
  if (extension == ".npy") {
    const auto* values = reinterpret_cast<const char*>(points.bytes().data());
    return scene.scratch.Write(name, test::Npy(type, shape, {values, points.bytes().size()}));
  }
  std::string text;
  for (int64_t row = 0; row < points.rows(); ++row) {
    for (int64_t axis = 0; axis < points.dimension(); ++axis) {
      absl::StrAppendFormat(&text, "%.9g%c", points.At(row, axis),
                            axis + 1 < points.dimension() ? ',' : '\n');
    }
  }
  return scene.scratch.Write(name, text);
}

void Run(const Scene& scene, std::vector<std::string> words) {
  words.insert(words.begin(), {test::Sibling("vernier"), "--server", scene.address, "--quiet"});
  test::Process command(std::move(words));
  const int status = command.Wait();
  Require(status == 0, command.output());
}

using TableCheck = std::function<void(const Scene&, PointsView)>;

// Runs `words` with a file for its output, whose rows go to `check`.
Outcome Query(const Scene& scene, std::vector<std::string> words, const std::string& extension,
              const TableCheck& check) {
  const std::string path = scene.scratch.path() / ("answer" + extension);
  words.insert(words.end(), {"-o", path});
  Run(scene, std::move(words));
  const auto bytes = static_cast<double>(std::filesystem::file_size(path));
  const double text = extension == ".csv" ? bytes : 0;
  return {{.serial = SizeOf(scene.queries) + bytes - text / 2, .text = text, .process = true},
          [=, &scene] {
            ReadOptions options;
            if (text > 0) options.columns = {"all"};
            check(scene, Must(ReadPoints(path, options)).points);
          }};
}

void CheckListRows(const Scene& scene, PointsView table) {
  std::vector<std::vector<kernels::Neighbor>> lists(scene.queries.rows());
  for (int64_t row = 0; row < table.rows(); ++row) {
    lists.at(static_cast<size_t>(table.At(row, 0)))
        .push_back({table.At(row, 2), static_cast<int64_t>(table.At(row, 1))});
  }
  CheckLists(scene.problem, {&scene.reach, 1}, [&](int64_t query) { return lists[query]; });
}

std::string Radius(const Scene& scene) {
  return absl::StrFormat("%.17g", scene.reach.max_distance);
}

Outcome Knn(const Scene& scene) {
  return Query(scene,
               {"knn", kSet, QueryFile(scene, ".npy"), "-k", absl::StrCat(scene.reach.limit)},
               ".csv", CheckListRows);
}

Outcome List(const Scene& scene) {
  return Query(scene, {"radius", kSet, QueryFile(scene, ".npy"), "-r", Radius(scene)}, ".csv",
               CheckListRows);
}

Outcome Count(const Scene& scene) {
  return Query(scene, {"radius", kSet, QueryFile(scene, ".npy"), "-r", Radius(scene), "--count"},
               ".csv", [](const Scene& scene, PointsView table) {
                 CheckCounts(scene.problem, {&scene.reach, 1},
                             [&](int64_t i) { return static_cast<int64_t>(table.At(i, 1)); });
               });
}

Call Matrix(const std::string& extension) {
  return [=](const Scene& scene) {
    return Query(scene, {"matrix", kSet, QueryFile(scene, ".npy")}, extension,
                 [](const Scene& scene, PointsView table) {
                   const int64_t columns = table.dimension();
                   CheckMatrix(scene.problem, false,
                               [&](int64_t i) { return table.At(i / columns, i % columns); });
                 });
  };
}

Outcome Sums(const Scene& scene) {
  return Query(scene, {"reduce", kSet, QueryFile(scene, ".npy"), "--op", "sum", "--per-query"},
               ".csv", [](const Scene& scene, PointsView table) {
                 CheckSums(scene.problem, [&](int64_t i) { return table.At(i, 1); });
               });
}

Outcome Get(const Scene& scene) {
  return Query(scene, {"get", kSet, "--any-labels", kLabel}, ".csv",
               [](const Scene& scene, PointsView table) {
                 Require(table.rows() == std::ssize(scene.labelled), "wrong number of rows");
               });
}

// The set lasts as long as the outcome.
Call Load(const std::string& extension) {
  return [=](const Scene& scene) -> Outcome {
    constexpr const char* kCopy = "loaded";
    const std::string file = QueryFile(scene, extension);
    Run(scene, {"load", kCopy, file, "--ephemeral"});
    const std::shared_ptr<void> set(
        nullptr, [client = scene.client](void*) { client.DeleteSet(kCopy).IgnoreError(); });
    const auto text =
        static_cast<double>(extension == ".csv" ? std::filesystem::file_size(file) : 0);
    return {{.serial = SizeOf(scene.queries), .text = text, .calls = 2, .process = true},
            [set, &scene] {
              Require(Must(scene.client.GetSet(kCopy)).point_count == scene.queries.rows(),
                      "wrong number of points");
            }};
  };
}

}  // namespace

std::vector<Form> Commands() {
  return {
      KNearest("one", 10, 0, Knn),
      KNearest("knn", 10, 200, Knn),
      InRadius("list", Goal::kListAndCount, 20, 20, List),
      InRadius("count", Goal::kCount, 40, 1000, Count),
      Other("matrix-npy", Figure::kMatrix, 1000, Matrix(".npy")),
      Other("matrix-csv", Figure::kMatrix, 0, Matrix(".csv")),
      Other("sums", Figure::kSums, 50, Sums),
      Other("get", Figure::kNone, 0, Get),
      Other("load-npy", Figure::kNone, 10'000, Load(".npy")),
      Other("load-csv", Figure::kNone, 1000, Load(".csv")),
  };
}

}  // namespace vernier::benchmarks
