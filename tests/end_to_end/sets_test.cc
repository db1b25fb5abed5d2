// Creating, writing, listing and deleting sets.
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/service_test.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::IsEmpty;

class SetsTest : public ServiceTest {
 protected:
  // The values of the set "line", which are not negative.
  std::vector<double> Values() {
    return call()
        .Matrix("data { set: 'line' } queries { points { dimension: 1 float64: 0 } }")
        .entries;
  }
};
VERNIER_INSTANTIATE_BACKENDS(SetsTest);

constexpr char kReplace[] = "header { set: 'line' mode: WRITE_MODE_REPLACE }";
constexpr char kOneRow[] = "points { dimension: 1 float32: 9 }";

TEST_P(SetsTest, CreatesDescribesListsAndDeletes) {
  EXPECT_THAT(call().ListNames(), IsEmpty());
  const SetResult created = call().Create("name: 'b/../c' schema { dimension: 3 }");
  auto expected = Parse<v1::PointSet>(R"pb(
    name: 'b/../c'
    version: 1
    schema {
      dimension: 3
      data_type: DATA_TYPE_FLOAT64
      metrics { kind: 1 }
      id_type: ID_TYPE_INT64
    }
  )pb");
  EXPECT_NE(created.set.uid(), 0);
  expected.set_uid(created.set.uid());
  EXPECT_EQ(created.set.SerializeAsString(), expected.SerializeAsString());
  EXPECT_THAT(call().Create("name: 'b/../c' schema { dimension: 1 }"),
              FailsWith(grpc::ALREADY_EXISTS, "SET_EXISTS", "b/../c"));

  call().Load("a", Line(4), "metrics { kind: METRIC_KIND_MINKOWSKI p: 3 } box: 10");
  const v1::PointSet set = call().Get("a").set;
  EXPECT_EQ(set.version(), 2);
  EXPECT_EQ(set.point_count(), 4);
  EXPECT_GE(set.device_bytes(), 16);
  EXPECT_EQ(set.schema().metrics(0).p(), 3);
  EXPECT_THAT(set.schema().box(), ElementsAre(10));
  EXPECT_THAT(call().ListNames(), ElementsAre("a", "b/../c"));

  EXPECT_THAT(call().Delete("a"), Succeeds());
  EXPECT_THAT(call().ListNames(), ElementsAre("b/../c"));
}

TEST_P(SetsTest, ALongListSpansMessages) {
  auto request = Parse<v1::CreateSetRequest>("schema { dimension: 4096 }");
  for (int axis = 0; axis < 4096; ++axis) request.mutable_schema()->add_box(1);
  std::vector<std::string> names;
  for (int i = 100; i < 170; ++i) {
    request.set_name(names.emplace_back(absl::StrCat(i)));
    ASSERT_THAT(call().Create(request), Succeeds());
  }
  EXPECT_THAT(call().ListNames(), ElementsAreArray(names));
}

TEST_P(SetsTest, AppendsContinueTheIdsAndAReplacementRestartsThem) {
  call().Load("line", Line(2));
  const SetResult appended =
      call().Write({"header { set: 'line' }", kOneRow, "points { dimension: 1 float64: [7, 8] }",
                    "commit { row_count: 3 }"});
  EXPECT_EQ(appended.first_id, 2);
  EXPECT_EQ(appended.set.version(), 3);
  EXPECT_THAT(Values(), ElementsAre(0, 1, 9, 7, 8));

  EXPECT_EQ(call().Write({kReplace, kOneRow, "commit { row_count: 1 }"}).first_id, 0);
  EXPECT_THAT(Values(), ElementsAre(9));
  EXPECT_THAT(call().Write({kReplace, "commit {}"}), Succeeds());
  EXPECT_THAT(Values(), IsEmpty());
}

TEST_P(SetsTest, WidensEveryRawTypeWithoutLoss) {
  struct Case {
    const char* type;
    const char* bytes;
    double value;
  };
  for (const auto& [type, bytes, value] : {
           Case{"INT8", R"(\x80)", -128},
           Case{"UINT8", R"(\xff)", 255},
           Case{"INT16", R"(\x00\x80)", -32768},
           Case{"UINT16", R"(\xff\xff)", 65535},
           Case{"INT32", R"(\x01\x00\x00\x80)", -2147483647},
           Case{"UINT32", R"(\xff\xff\xff\xff)", 4294967295},
           Case{"FLOAT16", R"(\xff\xfb)", -65504},
           Case{"FLOAT16", R"(\x01\x3c)", 1 + 0x1p-10},
           Case{"FLOAT16", R"(\x01\x00)", 0x1p-24},
           Case{"FLOAT32", R"(\x00\x00\xc0\x3f)", 1.5},
       }) {
    const Answer product = call().Matrix(absl::StrCat(
        "data { points { dimension: 1 float64: -1 } } metric { kind: METRIC_KIND_DOT }",
        "queries { points { dimension: 1 raw: '", bytes, "' raw_type: DATA_TYPE_", type, " } }"));
    EXPECT_THAT(product.entries, ElementsAre(value)) << type;
  }
}

TEST_P(SetsTest, NeverNarrowsFloat64) {
  call().Load("single", Line(1));
  EXPECT_THAT(call().Write({"header { set: 'single' } points { dimension: 1 float64: 16777216 }",
                            "points { dimension: 1 float64: 16777217 } commit { row_count: 2 }"}),
              IsInvalid("LOSS_OF_PRECISION", "row 1, column 0 is 16777217"));

  call().Load("line", PointSet(kFloat64, {{16777216}, {16777217}}));
  EXPECT_THAT(call().Matrix("data { set: 'line' }").entries, ElementsAre(0, 1, 1, 0));
}

TEST_P(SetsTest, AWriteThatIsNotWholeChangesNothing) {
  call().Load("line", Line(2));
  EXPECT_THAT(call().Write({}), IsInvalid("INCOMPLETE_WRITE", "without a commit"));
  EXPECT_THAT(call().Write({kReplace, kOneRow}), IsInvalid("INCOMPLETE_WRITE", "without a commit"));
  EXPECT_THAT(call().Write({kReplace, kOneRow, "commit { row_count: 2 }"}),
              IsInvalid("INCOMPLETE_WRITE", "is 2 but 1 rows"));
  EXPECT_THAT(call().Write({kOneRow}), IsInvalid("INVALID_FIELD", "header"));
  EXPECT_THAT(call().Write({kReplace, kReplace}), IsInvalid("INVALID_FIELD", "header"));
  EXPECT_THAT(call().Write({kReplace, "commit {}", kOneRow}), IsInvalid("INVALID_FIELD", "commit"));
  EXPECT_THAT(Values(), ElementsAre(0, 1));
  EXPECT_EQ(call().Get("line").set.version(), 2);
}

TEST_P(SetsTest, AWriteThatTheTransportCutsChangesNothing) {
  call().Load("line", Line(2));
  v1::WritePointsRequest unparseable;
  v1::WritePointsRequest::GetReflection()
      ->MutableUnknownFields(&unparseable)
      ->AddLengthDelimited(2, "\xff");
  v1::WritePointsRequest oversize;
  oversize.mutable_points()->mutable_raw()->resize(65 << 20);

  for (const v1::WritePointsRequest* third : {&unparseable, &oversize}) {
    EXPECT_FALSE(call().Write({kReplace, kOneRow, *third, "commit { row_count: 1 }"}).ok());
    EXPECT_THAT(Values(), ElementsAre(0, 1));
  }
}

TEST_P(SetsTest, RequestsPastTheStagingMemoryAreRefusedWithTheSizes) {
  Restart({.staging_memory = 100'000});
  call().Load("line", Line(2));
  v1::WritePointsRequest rows;
  *rows.mutable_points() = ToPoints(Line(10'000));
  const auto refused = FailsWith(grpc::RESOURCE_EXHAUSTED, "OUT_OF_MEMORY", "100000 allowed");
  EXPECT_THAT(call().Write({kReplace, rows, rows, rows, "commit { row_count: 30000 }"}), refused);
  auto matrix = Parse<v1::MatrixRequest>("data { set: 'line' }");
  *matrix.mutable_queries()->mutable_points() = ToPoints(Line(30'000));
  EXPECT_THAT(call().Matrix(matrix), refused);
  Await([&] { return server().usage().open_calls == 0; });
  EXPECT_THAT(Values(), ElementsAre(0, 1));
}

}  // namespace
}  // namespace vernier::test
