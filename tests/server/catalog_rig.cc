#include "tests/server/catalog_rig.h"

#include <span>
#include <utility>

#include "kernels/set.h"
#include "server/status_macros.h"

namespace vernier::test {
namespace {

using server::Write;

int Run(std::deque<std::function<void()>>& tasks) {
  int count = 0;
  for (; !tasks.empty(); ++count) {
    const std::function<void()> task = std::move(tasks.front());
    tasks.pop_front();
    task();
  }
  return count;
}

Write ToWrite(const Change& change, const server::Schema& schema, std::vector<double>& values) {
  Write write = {.kind = change.kind, .request_id = change.request_id};
  server::Block& block = write.blocks.emplace_back();
  for (int64_t row = 0; const Point& point : change.points) {
    values.insert(values.end(), schema.dim, point.value);
    write.numbered = point.id.empty();
    if (schema.string_ids) block.string_ids.Set(row, point.id);
    if (!schema.string_ids && !write.numbered) block.ids.push_back(std::stoll(point.id));
    if (!point.label.empty()) block.labels.Set(row, server::JoinLabels({point.label}));
    ++row;
  }
  block.values.rows = std::ssize(change.points);
  block.deletes = change.kind == Write::Kind::kDelete;
  if (block.deletes) return write;
  block.values = {values.data(), schema.type, block.rows(), schema.dim};
  kernels::Defects defects;
  defects.Add(block.values);
  block.defects.assign(defects.rows().begin(), defects.rows().end());
  return write;
}

}  // namespace

absl::Status CatalogRig::Start(const std::stop_token& stop) {
  Stop();
  VERNIER_ASSIGN_OR_RETURN(auto directory, following_
                                               ? storage::DataDirectory::Follow(*disk_, "data")
                                               : storage::DataDirectory::Open(*disk_, "data"));
  catalog_.emplace(shop_, std::move(directory),
                   server::Executors{
                       [this](std::function<void()> task) { writing_.push_back(std::move(task)); },
                       [this](std::function<void()> task) { upkeep_.push_back(std::move(task)); }});
  return catalog_->Load(stop);
}

void CatalogRig::Stop() {
  upkeep_.clear();
  catalog_.reset();
}

absl::Status CatalogRig::Create(const std::string& name, bool string_ids, int dim) {
  return catalog()
      .Create({.name = name, .dim = dim, .metrics = {{}}, .string_ids = string_ids})
      .status();
}

std::vector<CatalogRig::Outcome> CatalogRig::Together(const std::vector<Change>& changes) {
  std::vector<Outcome> outcomes(changes.size());
  std::vector<std::vector<double>> values(changes.size());
  for (size_t i = 0; i < changes.size(); ++i) {
    const absl::StatusOr<server::Version> set = catalog().Find(changes[i].set);
    if (!set.ok()) {
      outcomes[i] = set.status();
      continue;
    }
    const server::Schema& schema = *(*set)->schema;
    catalog().Submit(schema, ToWrite(changes[i], schema, values[i]),
                     [&outcomes, i](Outcome outcome) { outcomes[i] = std::move(outcome); });
  }
  Run(writing_);
  return outcomes;
}

int CatalogRig::Settle() { return Run(upkeep_); }

void CatalogRig::Poll() {
  catalog().Poll();
  Run(writing_);
}

Points CatalogRig::Read(const server::Snapshot& set) {
  const std::vector<int64_t> ids = kernels::ListLive(set.segments).ids;
  std::vector<std::byte> values;
  const server::Block block = set.Read(shop_.engine, ids, int64_t{1} << 40, values).value();
  Points points(block.rows());
  for (int64_t row = 0; row < block.rows(); ++row) {
    points[row].id = set.schema->string_ids ? block.string_ids[row] : std::to_string(ids[row]);
    points[row].value = block.values.At(row, set.schema->dim - 1);
    server::ForEachLabel(block.labels[row], [&](auto label) { points[row].label += label; });
  }
  return points;
}

}  // namespace vernier::test
