// Random writes, deletions, compactions and restarts, with queries running beside them. Every
// answer must be that of the version which it names.
#include "tests/end_to_end/model.h"

#include <atomic>

#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <span>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/service_test.h"
#include "tests/support/random.h"

namespace vernier::test {
namespace {

constexpr int64_t kIds = 150;

// Every version of the set "set" that has been asked for. Thread-safe.
class History {
 public:
  explicit History(bool string_ids) : versions_(2, std::make_shared<Model>(Model{string_ids})) {}

  Model At(int64_t version) const {
    const std::scoped_lock lock(mutex_);
    return *versions_.at(version);
  }
  int64_t Add(Model next) {
    const std::scoped_lock lock(mutex_);
    versions_.push_back(std::make_shared<Model>(std::move(next)));
    return std::ssize(versions_) - 1;
  }

  std::atomic<int64_t> acknowledged = 1;

 private:
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const Model>> versions_;
};

// Makes random calls, and checks their answers.
class Actor {
 public:
  Actor(const Caller& caller, History& history, uint64_t seed, uint64_t stream)
      : caller_(caller), history_(history), random_(seed, stream) {}

  void Change() { random_.OneIn(3) ? Delete() : Write(); }

  void Ask() {
    floor_ = history_.acknowledged;
    (this->*random_.Pick(
                {&Actor::Nearest, &Actor::Radius, &Actor::Matrix, &Actor::Reduce, &Actor::Read}))();
  }

 private:
  // What a neighbour query or a reduction should have been computed from.
  struct Expected {
    std::vector<ModelPoint> data;
    std::vector<ModelPoint> queries;
    std::vector<List> ranked;
  };

  int64_t AnyId() { return random_.Below(kIds) - 20; }
  std::string AnyLabel() { return random_.Pick({"a", "b", "c", "d"}); }
  Coordinates AnyPlace() { return {AnyValue(), AnyValue(), AnyValue()}; }
  double AnyValue() { return static_cast<double>(random_.Below(5)); }

  void AddId(int64_t id, auto& list) const {
    string_ids_ ? list.add_string_ids(std::to_string(id)) : list.add_ids(id);
  }
  void AddIds(int64_t most, v1::IdList& list) {
    for (int64_t left = random_.Below(most + 1); left > 0; --left) AddId(AnyId(), list);
  }

  void Write() {
    Model next = history_.At(history_.acknowledged);
    std::vector<Proto<v1::WritePointsRequest>> messages = {"header { set: 'set' }"};
    if (random_.OneIn(25)) {
      messages[0].message.mutable_header()->set_mode(v1::WRITE_MODE_REPLACE);
      next = {string_ids_};
    }
    const bool numbered = !string_ids_ && random_.OneIn(5);
    const int64_t first_id = numbered ? next.next_id : 0;
    std::set<int64_t> written;
    for (int64_t left = random_.Below(random_.OneIn(6) ? 100 : 8); left > 0; --left) {
      ModelPoint point = {numbered ? next.next_id : AnyId(), AnyPlace()};
      if (!written.insert(point.id).second) continue;
      if (random_.OneIn(10)) messages.emplace_back("");
      v1::WritePointsRequest& message = messages.back().message;
      message.mutable_points()->set_dimension(3);
      message.mutable_points()->mutable_float64()->Add(point.at.begin(), point.at.end());
      if (!numbered) AddId(point.id, *message.mutable_ids());
      v1::LabelList& labels = *message.add_labels();
      while (!random_.OneIn(2)) labels.add_labels(*point.labels.insert(AnyLabel()).first);
      next.Upsert(point);
    }
    messages.emplace_back(absl::StrCat("commit { row_count: ", written.size(), " }"));
    const int64_t version = history_.Add(std::move(next));
    const SetResult result = caller_.Write(messages);
    ASSERT_EQ(result.version, version) << result;
    if (!written.empty()) {
      EXPECT_EQ(result.first_id, first_id);
    }
    history_.acknowledged = version;
  }

  void Delete() {
    Model next = history_.At(history_.acknowledged);
    auto request = Parse<v1::DeletePointsRequest>("set: 'set'");
    int64_t deleted = 0;
    for (int64_t left = random_.Below(random_.OneIn(8) ? 200 : 10); left > 0; --left) {
      const int64_t id = random_.OneIn(4) ? next.next_id - random_.Below(30) : AnyId();
      AddId(id, *request.mutable_ids());
      deleted += next.Delete(id) ? 1 : 0;
    }
    const int64_t version = history_.Add(std::move(next));
    const SetResult result = caller_.DeletePoints(request);
    ASSERT_EQ(result.version, version) << result;
    EXPECT_EQ(result.deleted, deleted);
    history_.acknowledged = version;
  }

  v1::Filter AnyFilter() {
    v1::Filter filter;
    while (random_.OneIn(4)) filter.add_any_labels(AnyLabel());
    while (random_.OneIn(8)) filter.add_all_labels(AnyLabel());
    while (random_.OneIn(6)) filter.add_no_labels(AnyLabel());
    if (random_.OneIn(5)) AddIds(kIds, *filter.mutable_allowed());
    if (random_.OneIn(5)) AddIds(40, *filter.mutable_denied());
    return filter;
  }

  // Some points that were there a moment ago, with repeats.
  void PickSubset(v1::Subset& subset) {
    subset.set_set("set");
    const std::vector<ModelPoint> points = history_.At(floor_).Passing({});
    while (!points.empty() && !random_.OneIn(6)) AddId(random_.Pick(points).id, subset);
  }

  template <typename Request>
  Request AnyRequest() {
    auto request = Parse<Request>("data { set: 'set' }");
    if (random_.OneIn(8)) PickSubset(*request.mutable_data()->mutable_subset());
    if (!random_.OneIn(3)) *request.mutable_filter() = AnyFilter();
    if (random_.OneIn(12)) return request;
    if (random_.OneIn(3)) {
      PickSubset(*request.mutable_queries()->mutable_subset());
      return request;
    }
    v1::Points& points = *request.mutable_queries()->mutable_points();
    points.set_dimension(3);
    for (int64_t left = 3 * random_.Below(4); left > 0; --left) points.add_float64(AnyValue());
    return request;
  }

  template <typename Request>
  Request AnySearch() {
    auto request = AnyRequest<Request>();
    const v1::Side& queries = request.queries();
    request.set_exclude_self(!queries.has_points() && random_.OneIn(2));
    const int count = queries.points().float64_size() / 3 + queries.subset().ids_size() +
                      queries.subset().string_ids_size();
    if (random_.OneIn(2)) return request;
    for (int i = 0; i < count; ++i) AddIds(60, *request.add_denied_per_query());
    return request;
  }

  static std::vector<ModelPoint> PointsOf(const v1::Side& side, const Model& model) {
    if (side.has_set()) return model.Passing({});
    std::vector<ModelPoint> points;
    const auto add = [&](int64_t id) { points.push_back(model.points.at(model.ranks.at(id))); };
    for (const int64_t id : side.subset().ids()) add(id);
    for (const std::string& id : side.subset().string_ids()) add(std::stoll(id));
    const auto& values = side.points().float64();
    for (int i = 0; i < values.size(); i += 3) {
      points.push_back({i / 3, {values[i], values[i + 1], values[i + 2]}});
    }
    return points;
  }

  static std::vector<int64_t> IdsOf(const std::vector<ModelPoint>& points) {
    std::vector<int64_t> ids;
    ids.reserve(points.size());
    for (const ModelPoint& point : points) ids.push_back(point.id);
    return ids;
  }

  // Null if the call lost a race with a deletion.
  template <typename Request>
  std::optional<Expected> Expect(const Request& request, const Answer& answer) {
    if (answer.reason == "POINT_NOT_FOUND") return std::nullopt;
    EXPECT_THAT(answer, Succeeds());
    EXPECT_GE(answer.header.data_version(), floor_);
    const Model model = history_.At(answer.header.data_version());
    Expected expected = {
        PointsOf(request.data(), model),
        PointsOf(request.has_queries() ? request.queries() : request.data(), model)};
    std::erase_if(expected.data,
                  [&](const auto& point) { return !point.Passes(request.filter()); });
    if constexpr (requires { request.exclude_self(); }) {
      const std::vector<int64_t> ids = IdsOf(expected.data);
      expected.data = model.Passing({});
      std::erase_if(expected.data,
                    [&](const auto& point) { return std::ranges::count(ids, point.id) == 0; });
      for (int i = 0; const ModelPoint& query : expected.queries) {
        const auto& denied = request.denied_per_query();
        expected.ranked.push_back(Ranked(expected.data, query.at,
                                         denied.empty() ? v1::IdList() : denied[i++],
                                         request.exclude_self() ? query.id : kernels::kNoId));
      }
    }
    EXPECT_EQ(answer.header.data_count(), std::ssize(expected.data));
    if (!answer.query_ids.empty()) {
      EXPECT_EQ(answer.query_ids, IdsOf(expected.queries));
    }
    return expected;
  }

  static void Cut(std::vector<List>& lists, size_t k) {
    for (List& list : lists) list.resize(std::min(list.size(), k));
  }

  void Nearest() {
    auto request = AnySearch<v1::NearestRequest>();
    request.set_k(random_.Pick({1, 5, 1000}));
    const Answer answer = caller_.Nearest(request);
    std::optional<Expected> expected = Expect(request, answer);
    if (!expected) return;
    Cut(expected->ranked, request.k());
    EXPECT_EQ(answer.lists, expected->ranked) << request.ShortDebugString();
  }

  void Radius() {
    auto request = AnySearch<v1::RadiusRequest>();
    request.set_radius(AnyValue());
    request.set_form(
        random_.Pick({v1::RADIUS_FORM_NEIGHBORS, v1::RADIUS_FORM_COUNTS, v1::RADIUS_FORM_UNION}));
    const Answer answer = caller_.Radius(request);
    std::optional<Expected> expected = Expect(request, answer);
    if (!expected) return;
    std::vector<int64_t> totals;
    std::set<int64_t> reached;
    for (List& list : expected->ranked) {
      std::erase_if(list, [&](const auto& hit) { return hit.distance > request.radius(); });
      totals.push_back(std::ssize(list));
      for (const kernels::Neighbor& hit : list) reached.insert(hit.id);
    }
    std::erase_if(expected->data, [&](const auto& point) { return !reached.contains(point.id); });
    SCOPED_TRACE(request.ShortDebugString());
    if (request.form() == v1::RADIUS_FORM_NEIGHBORS) {
      EXPECT_EQ(answer.lists, expected->ranked);
    }
    if (request.form() == v1::RADIUS_FORM_COUNTS) {
      EXPECT_EQ(answer.totals, totals);
    }
    if (request.form() == v1::RADIUS_FORM_UNION) {
      EXPECT_EQ(answer.ids, IdsOf(expected->data));
    }
  }

  void Matrix() {
    const auto request = AnyRequest<v1::MatrixRequest>();
    const Answer answer = caller_.Matrix(request);
    const std::optional<Expected> expected = Expect(request, answer);
    if (!expected) return;
    std::vector<double> entries;
    for (const ModelPoint& query : expected->queries) {
      for (const ModelPoint& point : expected->data) {
        entries.push_back(SquaredDistance(query.at, point.at));
      }
    }
    EXPECT_EQ(answer.ids, IdsOf(expected->data));
    EXPECT_THAT(answer.entries, testing::Pointwise(testing::DoubleNear(1e-10), entries));
  }

  void Reduce() {
    auto request = AnySearch<v1::ReduceRequest>();
    request.set_reduction(random_.Pick({v1::REDUCTION_SUM, v1::REDUCTION_MAX}));
    request.set_per_query(request.reduction() == v1::REDUCTION_MAX || random_.OneIn(2));
    if (random_.OneIn(2)) request.set_k(random_.Pick({3, 40}));
    const Answer answer = caller_.Reduce(request);
    std::optional<Expected> expected = Expect(request, answer);
    if (!expected) return;
    if (request.has_k()) Cut(expected->ranked, request.k());
    std::vector<int64_t> counts;
    std::vector<int64_t> farthest;
    std::vector<double> sums;
    for (const List& list : expected->ranked) {
      counts.push_back(std::ssize(list));
      sums.push_back(0);
      for (const kernels::Neighbor& hit : list) sums.back() += hit.distance;
      farthest.push_back(list.empty() ? 0
                                      : std::ranges::max(list, {}, &List::value_type::distance).id);
    }
    SCOPED_TRACE(request.ShortDebugString());
    if (!request.per_query()) {
      EXPECT_EQ(answer.total.count(), std::reduce(counts.begin(), counts.end()));
      EXPECT_NEAR(answer.total.value(), std::reduce(sums.begin(), sums.end()), 1e-5);
    } else if (request.reduction() == v1::REDUCTION_SUM) {
      EXPECT_EQ(answer.totals, counts);
      EXPECT_THAT(answer.entries, testing::Pointwise(testing::DoubleNear(1e-7), sums));
    } else {
      EXPECT_EQ(answer.ids, farthest);
    }
  }

  void Read() {
    auto request = Parse<v1::ReadPointsRequest>("set: 'set'");
    if (random_.OneIn(2)) *request.mutable_filter() = AnyFilter();
    const Answer answer = caller_.Read(request);
    ASSERT_GE(answer.header.data_version(), floor_) << answer;
    const auto points = history_.At(answer.header.data_version()).Passing(request.filter());
    ASSERT_EQ(answer.ids, IdsOf(points));
    for (size_t i = 0; i < points.size(); ++i) {
      EXPECT_TRUE(std::ranges::equal(answer.labels[i], points[i].labels));
      EXPECT_TRUE(std::ranges::equal(std::span(answer.entries).subspan(3 * i, 3), points[i].at));
    }
  }

  const Caller& caller_;
  History& history_;
  Random random_;
  const bool string_ids_ = history_.At(1).string_ids;
  int64_t floor_ = 0;  // The version that had been acknowledged when the query began.
};

class ModelTest : public ServiceTest {
 protected:
  void Run(bool string_ids) {
    const uint64_t seed = GTEST_FLAG_GET(random_seed);
    SCOPED_TRACE(absl::StrCat("--gtest_random_seed=", seed));
    // So small that segments merge, files are rewritten and replies take several slices.
    const server::Options options = {
        .layout = {.tail_rows = 10, .growth = 3, .slack_bytes = 0, .window_bytes = 2000},
        .slices = {.min_queries = 4, .window = 2048}};
    Restart(options);
    call().Create(absl::StrCat("name: 'set' schema { dimension: 3 id_type: ", string_ids ? 2 : 1,
                               " metrics { kind: METRIC_KIND_SQEUCLIDEAN } }"));
    History history(string_ids);
    for (uint64_t life = 0; life < 6 && !HasFailure(); ++life) {
      std::vector<std::jthread> askers;
      for (uint64_t asker = 1; asker < 4; ++asker) {
        askers.emplace_back([&, asker](const std::stop_token& stop) {
          Actor actor(call(), history, seed, 4 * life + asker);
          while (!stop.stop_requested() && !HasFailure()) actor.Ask();
        });
      }
      Actor actor(call(), history, seed, 4 * life);
      for (int step = 0; step < 50 && !HasFailure(); ++step) {
        actor.Ask();
        actor.Change();
      }
      askers.clear();
      Reboot(options);
    }
  }
};
VERNIER_INSTANTIATE_BACKENDS(ModelTest);

TEST_P(ModelTest, WithInt64Ids) { Run(false); }
TEST_P(ModelTest, WithStringIds) { Run(true); }

}  // namespace
}  // namespace vernier::test
