// A catalog on a fake disk, whose writes and compactions run only when a test says.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/budget.h"
#include "server/catalog/catalog.h"
#include "tests/support/fake_disk.h"

namespace vernier::test {

// Every value of a point is the same.
struct Point {
  friend bool operator==(const Point&, const Point&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Point& point) {
    return out << point.id << "=" << point.value << "/" << point.label;
  }

  std::string id;  // In digits for an int64 id, or empty to have it numbered.
  double value = 0;
  std::string label;  // Or none.
};

using Points = std::vector<Point>;

struct Change {
  std::string set;
  Points points;
  server::Write::Kind kind = server::Write::Kind::kUpsert;
  std::string request_id;
};

class CatalogRig {
 public:
  using Outcome = absl::StatusOr<server::Written>;

  explicit CatalogRig(kernels::Engine& engine, server::LayoutOptions layout = {})
      : shop_{engine, host_, layout} {}
  // A follower of `writer`.
  CatalogRig(kernels::Engine& engine, CatalogRig& writer)
      : disk_(writer.disk_), following_(true), shop_{engine, host_, writer.shop_.layout} {}

  // Stop abandons the tasks that have not run, as the end of the process would. Start includes it.
  absl::Status Start(const std::stop_token& stop = {});
  void Stop();

  FakeDisk& disk() { return *disk_; }
  server::Budget& host() { return host_; }
  server::Catalog& catalog() { return *catalog_; }
  server::Version Latest(const std::string& set) { return catalog().Find(set).value(); }

  // A set of float64 points.
  absl::Status Create(const std::string& name, bool string_ids = false, int dim = 1);
  // Submits the changes at once and waits for them, but not for compaction.
  std::vector<Outcome> Together(const std::vector<Change>& changes);
  Outcome Make(const Change& change) { return Together({change}).front(); }
  // Runs the compactions that are due, and those that they lead to. Returns how many.
  int Settle();
  // Has a follower look for changes once, and waits for it to apply them.
  void Poll();

  Points Read(const server::Snapshot& set);  // In id order.
  Points Read(const std::string& set) { return Read(*Latest(set)); }

 private:
  std::shared_ptr<FakeDisk> disk_ = std::make_shared<FakeDisk>();
  bool following_ = false;
  server::Budget host_{int64_t{1} << 30};
  server::Workshop shop_;
  std::optional<server::Catalog> catalog_;
  std::deque<std::function<void()>> writing_;
  std::deque<std::function<void()>> upkeep_;
};

}  // namespace vernier::test
