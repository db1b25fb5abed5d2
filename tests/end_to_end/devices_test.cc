// A server of three logical devices answers every call as a server of one does.
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/service_test.h"
#include "tests/support/generate.h"

namespace vernier::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

constexpr int kDim = 4;

void ExpectSame(const Answer& many, const Answer& one, double tolerance = 0) {
  ASSERT_THAT(one, Succeeds());
  ASSERT_THAT(many, Succeeds());
  EXPECT_EQ(many.query_ids, one.query_ids);
  EXPECT_EQ(many.lists, one.lists);
  EXPECT_EQ(many.totals, one.totals);
  EXPECT_EQ(many.ids, one.ids);
  EXPECT_EQ(many.labels, one.labels);
  EXPECT_THAT(many.entries, Pointwise(DoubleNear(tolerance), one.entries));
  EXPECT_EQ(many.total.count(), one.total.count());
  EXPECT_NEAR(many.total.value(), one.total.value(), tolerance);
}

// The fixture's own server has one device.
class DevicesTest : public ServiceTest {
 protected:
  // Lists of more than 64 take several pages, and few writes bring a compaction.
  static server::Options Small() {
    server::Options options = {.layout = {.tail_rows = 40, .growth = 4}, .slices = DefaultSlices()};
    options.slices.window = 1024;
    return options;
  }

  // With the sets that it had, if it has run before.
  void Start(const kernels::EngineOptions& engine) {
    many_server_.reset();
    fleet_ = kernels::Engine::Create(GetParam(), engine).value();
    many_server_.emplace(*fleet_, Small(), many_disk_);
    many_.emplace(many_server_->address());
  }

  const Caller& many() { return *many_; }
  std::vector<const Caller*> Both() { return {&call(), &many()}; }

  // Writes the ids first, first + step and so on. Every third has a label.
  void Put(const std::string& set, int64_t first, int64_t step, int64_t count) {
    v1::WritePointsRequest message;
    message.mutable_header()->set_set(set);
    *message.mutable_points() =
        ToPoints(Generate(Lattice, kFloat64, count, kDim, first + count).view());
    for (int64_t i = 0; i < count; ++i) {
      message.mutable_ids()->add_ids(first + i * step);
      message.add_labels()->add_labels(i % 3 == 0 ? "third" : "other");
    }
    message.mutable_commit()->set_row_count(count);
    for (const Caller* each : Both()) ASSERT_THAT(each->Write({message}), Succeeds());
  }

  void Create(const std::string& set) {
    const std::string request = absl::StrCat("name: '", set, "' schema { dimension: ", kDim,
                                             " data_type: DATA_TYPE_FLOAT64 }");
    for (const Caller* each : Both()) ASSERT_THAT(each->Create(request), Succeeds());
  }

  void Remove(const std::string& set, int64_t first, int64_t step, int64_t count) {
    v1::DeletePointsRequest request;
    request.set_set(set);
    for (int64_t i = 0; i < count; ++i) request.mutable_ids()->add_ids(first + i * step);
    EXPECT_EQ(many().DeletePoints(request).deleted, call().DeletePoints(request).deleted);
  }

  void ExpectSameAnswers(const std::string& sides) {
    SCOPED_TRACE(sides);
    for (const char* rest : {"k: 3", "k: 150"}) {
      ExpectSame(many().Nearest(sides + rest), call().Nearest(sides + rest));
    }
    for (const char* rest :
         {"", "limit: 2", "form: RADIUS_FORM_COUNTS", "form: RADIUS_FORM_UNION"}) {
      const std::string request = sides + "radius: 2 " + rest;
      ExpectSame(many().Radius(request), call().Radius(request));
    }
    ExpectSame(many().Matrix(sides), call().Matrix(sides));
    for (const char* rest : {"REDUCTION_MAX per_query: true", "REDUCTION_MEAN k: 5",
                             "REDUCTION_PAIR_COUNTS radii: [1, 2.5]"}) {
      const std::string request = sides + "reduction: " + rest;
      ExpectSame(many().Reduce(request), call().Reduce(request));
    }
    const std::string mean = sides + "reduction: REDUCTION_MEAN per_query: true";
    ExpectSame(many().Reduce(mean), call().Reduce(mean), 1e-12);
  }

  void ExpectSameAnswers() {
    for (const char* sides : {
             "data { set: 'large' } queries { set: 'small' } ",
             "data { set: 'small' } queries { subset { set: 'large' ids: [598, 2, 300, 4] } } ",
             "data { set: 'large' } queries { points { dimension: 4 float64: [0, 1, 0, 2] } } "
             "filter { any_labels: 'third' denied { ids: 6 } } ",
             "data { points { dimension: 4 float64: [0, 1, 0, 2, 1, 1, 1, 1] } } "
             "queries { subset { set: 'large' ids: [598, 2] } } ",
         }) {
      ExpectSameAnswers(sides);
    }
    const std::string join = "data { set: 'large' } k: 2 exclude_self: true";
    ExpectSame(many().Nearest(join), call().Nearest(join));
    ExpectSame(many().Read("set: 'large'"), call().Read("set: 'large'"));
  }

 private:
  std::shared_ptr<FakeDisk> many_disk_ = std::make_shared<FakeDisk>();
  std::unique_ptr<kernels::Engine> fleet_;
  std::optional<TestServer> many_server_;
  std::optional<Caller> many_;
};
VERNIER_INSTANTIATE_BACKENDS(DevicesTest);

TEST_P(DevicesTest, AnswersAsOneDeviceThroughWritesCompactionsAndARestart) {
  Start({.devices = {0, 0, 0}, .replica_bytes = 6000});
  Create("large");
  Create("small");
  Put("large", 0, 2, 300);
  Put("small", 0, 1, 4);
  ExpectSameAnswers();

  Put("large", 1, 6, 100);
  Put("large", 0, 50, 10);
  Put("small", 2, 3, 3);
  Remove("large", 10, 4, 120);
  ExpectSameAnswers();

  Start({.devices = {0, 0}, .replica_bytes = 1});
  ExpectSameAnswers();
}

TEST_P(DevicesTest, ConcurrentCallersEachGetTheirOwnAnswer) {
  Start({.devices = {0, 0, 0}, .replica_bytes = 6000});
  Create("large");
  Create("small");
  Put("large", 0, 1, 300);
  Put("small", 0, 1, 30);
  const auto ask = [&](int caller) {
    for (int i = 0; i < 20; ++i) {
      const std::string request =
          absl::StrCat("data { set: '", i % 2 == 0 ? "large" : "small", "' } k: ", 1 + caller,
                       " queries { subset { set: 'large' ids: ", 37 * caller + i, " } }",
                       caller % 2 == 0 ? "" : " filter { any_labels: 'third' }");
      ExpectSame(many().Nearest(request), call().Nearest(request));
    }
  };
  std::vector<std::future<void>> callers(8);
  for (int i = 0; i < 8; ++i) callers[i] = std::async(std::launch::async, ask, i);
}

TEST_P(DevicesTest, ASetThatOneDeviceRefusesFitsOnFour) {
  const PointSet points = Generate(Gaussian, kFloat32, 20'000, 16, 1);
  auto write = Parse<v1::WritePointsRequest>("header { set: 'wide' } commit { row_count: 20000 }");
  *write.mutable_points() = ToPoints(points);
  Start({.memory_bytes = 1'500'000});
  ASSERT_THAT(many().Create("name: 'wide' schema { dimension: 16 data_type: DATA_TYPE_FLOAT32 "
                            "metrics { kind: METRIC_KIND_CANBERRA } }"),
              Succeeds());
  EXPECT_EQ(many().Write({write}).code, grpc::RESOURCE_EXHAUSTED);

  Start({.devices = {0, 0, 0, 0}, .memory_bytes = 1'500'000});
  ASSERT_THAT(many().Write({write}), Succeeds());
  EXPECT_EQ(many()
                .Nearest("data { set: 'wide' } queries { subset { set: 'wide' ids: 19999 } } k: 1")
                .lists,
            std::vector<List>(1, List{{0, 19'999}}));
}

}  // namespace
}  // namespace vernier::test
