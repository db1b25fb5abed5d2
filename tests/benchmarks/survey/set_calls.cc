// The calls that write, read and describe sets, through the client library.
#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/benchmarks/survey/cases.h"
#include "tests/benchmarks/survey/service.h"

namespace vernier::benchmarks {
namespace {

// Reads `ids` or all of `set`, and checks the last row against `last`.
Outcome Read(const Scene& scene, const char* set, std::optional<IdList> ids, PointsView last) {
  double bytes = 0;
  Points piece;
  for (auto& next : scene.client.ReadPoints(set, {.ids = std::move(ids)})) {
    piece = Must(std::move(next)).points;
    bytes += SizeOf(piece) + 8 * static_cast<double>(piece.rows());
  }
  return {{.serial = bytes}, [piece, expected = ToFloat64(last)] {
            Require(ToFloat64(piece.Slice(piece.rows() - 1, 1)) == expected, "wrong row");
          }};
}

PointsView Last(PointsView points) { return points.Slice(points.rows() - 1, 1); }

Outcome ReadAll(const Scene& scene) { return Read(scene, kSet, {}, Last(scene.points)); }

Outcome ReadSome(const Scene& scene) {
  return Read(scene, kSet, scene.labelled, scene.points.Slice(scene.labelled.back(), 1));
}

// Writes a new set, which lasts as long as the outcome.
Outcome Fill(const Scene& scene, const Schema& schema, const WriteBatch& batch) {
  constexpr const char* kCopy = "copy";
  Must(scene.client.CreateSet(kCopy, schema));
  const std::shared_ptr<void> set(
      nullptr, [client = scene.client](void*) { client.DeleteSet(kCopy).IgnoreError(); });
  Must(scene.client.Write(kCopy, batch));
  IdList id = {batch.points.rows() - 1};
  if (!batch.ids.empty()) id = {batch.ids.string_ids.back()};
  return {{.serial = SizeOf(batch.points) + 8 * static_cast<double>(batch.ids.size()), .calls = 2},
          [set, id, &scene, last = Last(batch.points)] { Read(scene, kCopy, id, last).check(); }};
}

Outcome Write(const Scene& scene) { return Fill(scene, scene.schema, {scene.points}); }

Outcome WriteDurably(const Scene& scene) {
  Schema schema = scene.schema;
  schema.ephemeral = false;
  return Fill(scene, schema, {scene.queries});
}

Outcome WriteNamed(const Scene& scene) {
  Schema schema = scene.schema;
  schema.id_type = IdType::kString;
  std::vector<std::string> ids;
  ids.reserve(scene.queries.rows());
  for (int64_t i = 0; i < scene.queries.rows(); ++i) ids.push_back(absl::StrCat("doc-", i));
  return Fill(scene, schema, {scene.queries, ids});
}

// Every type has a finite value in any bytes below 64.
Call WriteAs(DataType type) {
  const auto bytes = std::make_shared<std::vector<std::byte>>();
  return [=](const Scene& scene) {
    const int64_t size = scene.queries.rows() * scene.queries.dimension() * SizeOf(type);
    test::Random random(1);
    while (std::ssize(*bytes) < size) bytes->push_back(static_cast<std::byte>(random.Below(64)));
    Schema schema = scene.schema;
    schema.type = StorageFor(type);
    return Fill(scene, schema, {{std::span(*bytes).first(size), type, schema.dimension}});
  };
}

// Deletes scattered points, and writes them again as they were.
Outcome Upsert(const Scene& scene) {
  const std::vector<int64_t> ids(
      scene.labelled.begin(),
      scene.labelled.begin() + std::min<size_t>(scene.labelled.size(), 100));
  const int64_t deleted = Must(scene.client.DeletePoints(kSet, ids)).deleted_count;
  const std::vector<Labels> label = {{kLabel}};
  std::vector<WriteBatch> batches;
  batches.reserve(ids.size());
  for (const int64_t& id : ids)
    batches.push_back({scene.points.Slice(id, 1), std::span(&id, 1), label});
  const int64_t points = Must(scene.client.Write(kSet, batches)).set.point_count;
  return {{.serial = static_cast<double>(deleted * scene.points.row_bytes()), .calls = 2},
          [=, &scene] {
            Require(deleted == std::ssize(ids) && points == scene.points.rows(), "wrong counts");
          }};
}

Outcome Describe(const Scene& scene) {
  Must(scene.client.GetStats());
  const std::vector<SetInfo> sets = Must(scene.client.ListSets());
  const SetInfo set = Must(scene.client.GetSet(kSet));
  return {{.calls = 3}, [=, &scene] {
            Require(sets.back().name == kSet && set.point_count == scene.points.rows(),
                    "wrong set");
          }};
}

}  // namespace

std::vector<Form> SetCalls() {
  std::vector<Form> forms = {
      Other("describe", Figure::kNone, 0, Describe),
      Other("read", Figure::kNone, 0, ReadAll),
      Other("read-some", Figure::kNone, 0, ReadSome),
      Other("write", Figure::kBuild, 0, Write),
      Other("write-durable", Figure::kNone, 1000, WriteDurably),
      Other("write-string-ids", Figure::kNone, 1000, WriteNamed),
  };
  for (const DataType type :
       {DataType::kFloat64, DataType::kFloat16, DataType::kInt8, DataType::kUint8, DataType::kInt16,
        DataType::kUint16, DataType::kInt32, DataType::kUint32}) {
    forms.push_back(Other(absl::StrCat("write-", std::string(NameOf(type))), Figure::kNone, 1000,
                          WriteAs(type)));
  }
  forms.push_back(Other("upsert", Figure::kNone, 0, Upsert));
  return forms;
}

}  // namespace vernier::benchmarks
