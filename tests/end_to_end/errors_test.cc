// Bad input is refused with its cause, and the server carries on.
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/service_test.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;

struct Refusal {
  const char* input;
  const char* reason;
  const char* words;
};

class ErrorsTest : public ServiceTest {};
VERNIER_INSTANTIATE_BACKENDS(ErrorsTest);

TEST_P(ErrorsTest, BadPointsAreRefusedInEveryCall) {
  call().Load("ties", Ties());
  for (const auto& [points, reason, words] : {
           Refusal{"dimension: 3 float32: [1, 2, 3]", "DIMENSION_MISMATCH", "dimension"},
           Refusal{"float32: [1, 2]", "INVALID_FIELD", "dimension is 0"},
           Refusal{"dimension: 4194305", "INVALID_FIELD", "from 1 to 4194304"},
           Refusal{"dimension: 2 float32: [1, 2, 3]", "MALFORMED_POINTS", "3 values"},
           Refusal{"dimension: 2 raw: '1234567' raw_type: DATA_TYPE_FLOAT32", "MALFORMED_POINTS",
                   "7 bytes"},
           Refusal{"dimension: 2 raw: '12345678'", "MALFORMED_POINTS", "raw_type"},
           Refusal{"dimension: 2 raw: '12' raw_type: 99", "MALFORMED_POINTS", "raw_type"},
           Refusal{"dimension: 2 float32: 1 float64: 2", "MALFORMED_POINTS", "only one"},
           Refusal{"dimension: 2 float64: [1, 2, nan, 4]", "UNDEFINED_DISTANCE", "row 1, column 0"},
           Refusal{"dimension: 2 float32: [1, 2, 3, -inf]", "UNDEFINED_DISTANCE",
                   "row 1, column 1"},
           Refusal{R"(dimension: 2 raw: '\0\0\0\x7c' raw_type: DATA_TYPE_FLOAT16)",
                   "UNDEFINED_DISTANCE", "row 0, column 1"},
       }) {
    SCOPED_TRACE(points);
    const std::string side = absl::StrCat("points { ", points, " }");
    const std::string as_queries = absl::StrCat("data { set: 'ties' } queries { ", side, " }");
    const std::string as_data = absl::StrCat("queries { set: 'ties' } data { ", side, " }");
    EXPECT_THAT(call().Nearest(as_queries + "k: 1"), IsInvalid(reason, words));
    EXPECT_THAT(call().Radius(as_data + "radius: 1"), IsInvalid(reason, words));
    EXPECT_THAT(call().Matrix(as_queries), IsInvalid(reason, words));
    EXPECT_THAT(call().Write({"header { set: 'ties' }" + side}), IsInvalid(reason, words));
  }
  EXPECT_THAT(call().Nearest("data { set: 'ties' } k: 1").Ids(4), ElementsAre(4));
}

TEST_P(ErrorsTest, RowsOutsideTheMetricsDomainAreNamed) {
  for (const auto& [metric, second_row, words] : {
           Refusal{"COSINE", "0, 0", "row 1"},
           Refusal{"CORRELATION", "0.1, 0.1", "row 1"},
           Refusal{"HAVERSINE", "-122, 37", "row 1, column 0"},
       }) {
    const std::string kind = absl::StrCat("{ kind: METRIC_KIND_", metric, " }");
    const std::string row = absl::StrCat("points { dimension: 2 float64: [", second_row, "] }");
    const auto write = [&](const std::string& name, const std::string& metrics) {
      call().Create(absl::StrCat("name: '", name, "' schema { dimension: 2 ", metrics, "}"));
      return call().Write({"header { set: '" + name + "' } points { dimension: 2 float32: [1, 2] }",
                           row, "commit { row_count: 2 }"});
    };
    EXPECT_THAT(write(metric, "metrics { kind: METRIC_KIND_DOT } metrics " + kind),
                IsInvalid("UNDEFINED_DISTANCE", words));

    // A set that did not declare the metric takes the row, and then refuses the metric.
    ASSERT_THAT(write("plain", ""), Succeeds());
    EXPECT_THAT(call().Matrix("data { set: 'plain' } metric " + kind),
                IsInvalid("UNDEFINED_DISTANCE", ("id" + std::string(words).substr(3)).c_str()));
    EXPECT_THAT(call().Matrix("data { subset { set: 'plain' ids: 0 } } metric " + kind),
                Succeeds());
    call().Delete("plain");
  }
}

TEST_P(ErrorsTest, BadOptionsNameTheirField) {
  call().Load("ties", Ties());
  const std::string ties = "data { set: 'ties' } ";
  const auto invalid = [](const char* words) { return IsInvalid("INVALID_FIELD", words); };
  EXPECT_THAT(call().Nearest("k: 1"), invalid("data needs"));
  EXPECT_THAT(call().Nearest(ties + "k: 1 queries {}"), invalid("queries needs"));
  EXPECT_THAT(call().Nearest(ties + "k: 0"), invalid("k is 0"));
  EXPECT_THAT(call().Nearest(ties + "k: -1"), invalid("k is -1"));
  EXPECT_THAT(call().Nearest(ties + "k: 1 max_distance: -1"), invalid("max_distance is -1"));
  EXPECT_THAT(call().Nearest(ties + "k: 1 exclude_self: true queries { points { dimension: 2 } }"),
              invalid("exclude_self"));
  EXPECT_THAT(call().Radius(ties), invalid("give either radius"));
  EXPECT_THAT(call().Radius(ties + "radius: -1"), invalid("radius is -1"));
  EXPECT_THAT(call().Radius(ties + "radius: nan metric { kind: METRIC_KIND_DOT }"), invalid("nan"));
  EXPECT_THAT(call().Radius(ties + "radii: [1, 2]"), invalid("5 radii"));
  EXPECT_THAT(call().Radius(ties + "radius: 1 radii: [1, 1, 1, 1, 1]"), invalid("either"));
  EXPECT_THAT(call().Radius(ties + "radii: [1, 1, 1, -2, 1]"), invalid("radii[3] is -2"));
  EXPECT_THAT(call().Radius(ties + "radius: 1 limit: 0"), invalid("limit is 0"));
  EXPECT_THAT(call().Radius(ties + "radius: 1 limit: 1 form: RADIUS_FORM_COUNTS"),
              invalid("limit"));
  EXPECT_THAT(call().Radius(ties + "radius: 1 form: 99"), invalid("form"));
  EXPECT_THAT(call().Matrix(ties + "result_type: DATA_TYPE_INT8"), invalid("result_type"));
  EXPECT_THAT(call().Matrix(ties + "metric {}"), invalid("metric.kind"));
  EXPECT_THAT(call().Matrix(ties + "metric { kind: METRIC_KIND_MINKOWSKI }"), invalid("metric.p"));
  EXPECT_THAT(call().Matrix(ties + "metric { kind: METRIC_KIND_DOT p: 2 }"), invalid("metric.p"));
  EXPECT_THAT(call().Write({"header { set: 'ties' mode: 99 }"}), invalid("header.mode"));
}

TEST_P(ErrorsTest, BadSchemasAreRefused) {
  for (const auto& [request, reason, words] : {
           Refusal{"schema { dimension: 1 }", "INVALID_FIELD", "name"},
           Refusal{R"(name: 'a\nb' schema { dimension: 1 })", "INVALID_FIELD", R"("a\nb")"},
           Refusal{"name: 'a'", "INVALID_FIELD", "schema.dimension is 0"},
           Refusal{"name: 'a' schema { dimension: 1 data_type: DATA_TYPE_UINT8 }", "INVALID_FIELD",
                   "schema.data_type"},
           Refusal{"name: 'a' schema { dimension: 3 metrics { kind: METRIC_KIND_HAVERSINE } }",
                   "UNDEFINED_DISTANCE", "2 dimensions"},
           Refusal{"name: 'a' schema { dimension: 2 box: 1 }", "UNDEFINED_DISTANCE", "box"},
           Refusal{"name: 'a' schema { dimension: 1 box: -1 }", "UNDEFINED_DISTANCE", "box"},
       }) {
    EXPECT_THAT(call().Create(request), IsInvalid(reason, words)) << request;
  }
}

TEST_P(ErrorsTest, UnknownSetsAndIdsAreNotFound) {
  call().Load("ties", Ties());
  const auto no_set = FailsWith(grpc::NOT_FOUND, "SET_NOT_FOUND", "\"nope\"");
  EXPECT_THAT(call().Get("nope"), no_set);
  EXPECT_THAT(call().Delete("nope"), no_set);
  EXPECT_THAT(call().Write({"header { set: 'nope' }"}), no_set);
  EXPECT_THAT(call().Nearest("data { set: 'nope' } k: 1"), no_set);
  EXPECT_THAT(call().Matrix("data { set: 'ties' } queries { subset { set: 'nope' } }"), no_set);
  EXPECT_THAT(call().Matrix("data { subset { set: 'ties' ids: [0, 5] } }"),
              FailsWith(grpc::NOT_FOUND, "POINT_NOT_FOUND", "has 5"));
  EXPECT_THAT(call().Matrix("data { subset { set: 'ties' ids: -1 } }"),
              FailsWith(grpc::NOT_FOUND, "POINT_NOT_FOUND", "has -1"));
}

TEST_P(ErrorsTest, AHugeNameDoesNotHideTheError) {
  const SetResult result = call().Get(std::string(100'000, '\x01'));
  EXPECT_THAT(result, FailsWith(grpc::NOT_FOUND, "SET_NOT_FOUND", R"(\x01\x01)"));
  EXPECT_LE(result.message.size(), 1024);
}

TEST_P(ErrorsTest, ADistanceThatItsTypeCannotHoldIsOutOfRange) {
  const auto overflows = FailsWith(grpc::OUT_OF_RANGE, "DISTANCE_OVERFLOW", "too large");
  call().Load("far", PointSet(kFloat64, {{-1e308}, {1e308}}));
  EXPECT_THAT(call().Nearest("data { set: 'far' } k: 2"), overflows);
  EXPECT_THAT(call().Nearest("data { set: 'far' } k: 1"), Succeeds());
  EXPECT_THAT(call().Nearest("data { set: 'far' } k: 1 metric { kind: METRIC_KIND_DOT }"),
              overflows);

  const std::string wide = "data { points { dimension: 1 float32: [-3e38, 3e38] } }";
  EXPECT_THAT(call().Matrix(wide), overflows);
  EXPECT_THAT(call().Matrix(wide + "result_type: DATA_TYPE_FLOAT64"), Succeeds());
}

TEST_P(ErrorsTest, CompressedRequestsAreRefused) {
  for (const auto algorithm : {GRPC_COMPRESS_GZIP, GRPC_COMPRESS_DEFLATE}) {
    grpc::ClientContext context;
    context.set_compression_algorithm(algorithm);
    v1::GetSetRequest request;
    request.set_name(std::string(1 << 20, 'a'));
    v1::GetSetResponse response;
    EXPECT_EQ(call().stub().GetSet(&context, request, &response).error_code(), grpc::UNIMPLEMENTED);
  }
}

}  // namespace
}  // namespace vernier::test
