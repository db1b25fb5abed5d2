#include "tests/benchmarks/survey/cases.h"

#include <algorithm>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/benchmarks/survey/inputs.h"

namespace vernier::benchmarks {
namespace {

using kernels::DataType;
using kernels::Goal;

// A set, and the usual number of queries for it.
struct Subject {
  std::string name;
  Cloud cloud;
  int64_t queries = 0;
  test::Space space;

  Subject Scaled(const char* size, double rows) const {
    Subject scaled = *this;
    absl::StrAppend(&scaled.name, "/", size);
    scaled.cloud.rows = static_cast<int64_t>(static_cast<double>(cloud.rows) * rows);
    if (rows < 1) scaled.queries /= 20;
    return scaled;
  }

  std::vector<Subject> Sizes() const {
    Subject float64 = Scaled("float64", 1);
    float64.cloud.type = DataType::kFloat64;
    return {Scaled("small", 0.01), Scaled("usual", 1), Scaled("large", 10), float64};
  }
};

Subject Wide() { return {"wide", {"embeddings", Embeddings, 250'000, 200}, 2000}; }
Subject Scan() { return {"scan", {"terrain", Terrain, 2 * kMillion, 3}, 200'000}; }

std::vector<Form> EngineForms() {
  Form capped = InRadius("capped", Goal::kListAndCount, 300, 100);
  capped.workload.reach.limit = 20;
  return {
      Other("build", Figure::kBuild, 8),
      KNearest("one", 10, 0),
      KNearest("k1", 1, 1000),
      KNearest("k10", 10, 1000),
      KNearest("k200", 200, 100),
      KNearest("k3000", 3000, 10),
      KNearest("k20000", 20'000, 2),
      InRadius("list", Goal::kListAndCount, 40, 500),
      InRadius("list-2000", Goal::kListAndCount, 2000, 10),
      InRadius("list-20000", Goal::kListAndCount, 20'000, 2),
      capped,
      InRadius("count", Goal::kCount, 40, 1000),
      InRadius("count-20000", Goal::kCount, 20'000, 100),
      InRadius("union", Goal::kMark, 40, 1000),
      Keeping(0.9, KNearest("deleted/k10", 10, 1000)),
      Keeping(0.9, InRadius("deleted/count-20000", Goal::kCount, 20'000, 100)),
      Keeping(0.02, KNearest("filtered/k10", 10, 1000)),
      Keeping(0.02, InRadius("filtered/list", Goal::kListAndCount, 40, 500)),
      Other("matrix", Figure::kMatrix, 1000),
      Other("matrix-one", Figure::kMatrix, 0),
      Paired("paired"),
      Other("sums", Figure::kSums, 100),
      Other("total", Figure::kTotal, 100),
      Other("farthest", Figure::kFarthest, 100),
  };
}

class Table {
 public:
  explicit Table(int64_t shrink) : shrink_(shrink) {}

  // Adds those of `forms` that have one of `names`, or all.
  void Add(const std::string& prefix, const Subject& subject, std::span<const Form> forms,
           std::initializer_list<std::string_view> names = {}) {
    for (const Form& form : forms) {
      if (names.size() > 0 && std::ranges::count(names, form.name) == 0) continue;
      Workload workload = form.workload;
      workload.id = absl::StrCat(prefix, "/", subject.name, "/", form.name);
      workload.cloud = subject.cloud;
      workload.space = subject.space;
      const int64_t rows = workload.cloud.rows =
          std::max<int64_t>(subject.cloud.rows / shrink_, 100);
      int64_t queries = subject.queries * workload.queries / 1000;
      if (workload.figure == Figure::kMatrix) {
        queries = std::min(queries, (form.call ? 20 : 200) * kMillion / subject.cloud.rows);
      }
      workload.queries = workload.paired ? rows : std::max<int64_t>(queries / shrink_, 1);
      cases_.push_back({std::move(workload), form.call});
    }
  }

  std::vector<Case> Take() && { return std::move(cases_); }

 private:
  int64_t shrink_;
  std::vector<Case> cases_;
};

void AddMetrics(Table& table, std::span<const Form> forms) {
  const Subject wide = {"d72", {"abundances", Abundances, 100'000, 72}, 2000};
  Subject wide64 = wide;
  wide64.name = "d72-float64";
  wide64.cloud.type = DataType::kFloat64;
  const Subject narrow = {"d3", {"abundances", Abundances, 200'000, 3}, 20'000};
  const auto add = [&](Subject subject, std::initializer_list<std::string_view> names) {
    for (const auto& [name, space] : AllSpaces(subject.cloud.dim)) {
      subject.space = space;
      table.Add("engine/metric/" + name, subject, forms, names);
    }
  };
  add(wide, {"one", "k10", "matrix", "sums", "farthest"});
  add(wide64, {"k10", "matrix"});
  add(narrow, {"k10", "matrix", "sums"});
  const Subject towns = {"d2",
                         {"towns", Towns, kMillion, 2, DataType::kFloat64},
                         100'000,
                         {{kernels::MetricKind::kHaversine}}};
  table.Add("engine/metric/haversine", towns, forms,
            {"build", "one", "k10", "list", "count-20000", "matrix", "sums"});
}

void AddDimensions(Table& table, std::span<const Form> forms) {
  for (const int dim : {1, 2, 4, 6, 9, 14, 33, 1000, 5000, 20'000}) {
    const Cloud cloud = {"embeddings", Embeddings, std::min(500'000, 50'000'000 / dim), dim};
    table.Add("engine/dim", {absl::StrCat(dim), cloud, dim < 10 ? 20'000 : 2000}, forms,
              {"build", "one", "k10", "matrix", "sums"});
  }
}

void AddData(Table& table, std::span<const Form> forms) {
  for (const auto& [name, draw] : {std::pair("first-missing", &FirstMissing),
                                   {"duplicates", &test::Duplicates},
                                   {"lattice", &test::Lattice},
                                   {"far-clusters", &test::FarClusters},
                                   {"heavy-tails", &test::HeavyTails}}) {
    for (Subject subject : {Wide(), Scan()}) {
      subject.cloud = {name, draw, subject.cloud.rows / 2, subject.cloud.dim};
      table.Add(absl::StrCat("engine/data/", name), subject, forms,
                {"k10", "count", "matrix", "total", "farthest"});
    }
  }
}

void AddService(Table& table) {
  const std::vector<Form> queries = QueryCalls();
  const std::vector<Form> sets = SetCalls();
  const std::vector<Form> commands = Commands();
  for (const Subject& usual : {Wide(), Scan()}) {
    for (const Subject& subject : usual.Sizes()) {
      if (subject.name.ends_with("small") || subject.name.ends_with("usual")) {
        table.Add("client", subject, queries);
        table.Add("client", subject, sets);
        table.Add("cli", subject, commands);
      } else {
        table.Add("client", subject, queries, {"one", "k10", "list", "label", "matrix", "sums"});
        table.Add("client", subject, sets, {"read-some", "upsert"});
        table.Add("cli", subject, commands, {"knn"});
      }
    }
  }
  Subject subject = {"d72", {"abundances", Abundances, 30'000, 72}, 2000};
  for (const auto& [name, space] : AllSpaces(subject.cloud.dim)) {
    subject.space = space;
    table.Add("client/metric/" + name, subject, queries, {"one"});
  }
}

}  // namespace

Form KNearest(std::string name, int64_t k, int64_t queries, Call call) {
  return {std::move(name), {.queries = queries, .reach = {.limit = k}}, std::move(call)};
}

Form InRadius(std::string name, Goal goal, int64_t hits, int64_t queries, Call call) {
  return {std::move(name),
          {.queries = queries, .goal = goal, .reach = {}, .hits_each = hits},
          std::move(call)};
}

Form Other(std::string name, Figure figure, int64_t queries, Call call) {
  return {std::move(name), {.figure = figure, .queries = queries}, std::move(call)};
}

Form Paired(std::string name, Call call) {
  return {std::move(name), {.figure = Figure::kMatrix, .paired = true}, std::move(call)};
}

Form Keeping(double share, Form form) {
  form.workload.live_share = share;
  return form;
}

std::vector<Case> AllCases(int64_t shrink) {
  Table table(shrink);
  const std::vector<Form> forms = EngineForms();
  for (const Subject& usual : {Wide(), Scan()}) {
    for (const Subject& subject : usual.Sizes()) table.Add("engine", subject, forms);
  }
  AddMetrics(table, forms);
  AddDimensions(table, forms);
  AddData(table, forms);
  AddService(table);
  return std::move(table).Take();
}

}  // namespace vernier::benchmarks
