#include "client/io/pivot.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/blocks.h"
#include "client/io/cells.h"
#include "client/io/files.h"

namespace vernier::io {
namespace {

// The users, or the items.
class Names {
 public:
  // Numbers them as they come.
  uint32_t Add(const std::string& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return entry->second;
  }

  // Puts them in order, and returns the place that each number now has.
  std::vector<uint32_t> Sort() {
    const bool by_value = FindText() == nullptr;
    std::vector<std::tuple<int64_t, std::string, uint32_t>> order;
    for (std::string& name : names_) {
      const int64_t value = by_value ? *ParseId(name) : 0;
      order.emplace_back(value, std::move(name), order.size());
    }
    std::ranges::sort(order);
    std::vector<uint32_t> places(order.size());
    for (uint32_t place = 0; auto& [value, name, number] : order) {
      names_[place] = std::move(name);
      places[number] = place++;
    }
    numbers_ = {};
    return places;
  }

  // The first that is not an integer, or null.
  const std::string* FindText() const {
    const auto text = std::ranges::find_if(names_, [](auto& name) { return !ParseId(name); });
    return text == names_.end() ? nullptr : &*text;
  }

  const std::vector<std::string>& names() const { return names_; }

 private:
  absl::flat_hash_map<std::string, uint32_t> numbers_;
  std::vector<std::string> names_;
};

struct Rating {
  uint64_t cell() const { return uint64_t{user} << 32 | item; }

  uint32_t user = 0;
  uint32_t item = 0;
  double value = 0;
};

class PivotReader final : public RowReader {
 public:
  absl::Status Collect(RowReader& list) {
    for (;;) {
      VERNIER_ASSIGN_OR_RETURN(const PointBatch batch, list.Next());
      if (batch.points.rows() == 0) return absl::OkStatus();
      const std::vector<double> values = ToFloat64(batch.points);
      for (size_t i = 0; i < values.size(); ++i) {
        ratings_.push_back(
            {users_.Add(batch.string_ids[i]), items_.Add(batch.labels[i]), values[i]});
      }
    }
  }

  absl::Status Arrange(std::optional<bool> text_ids) {
    if (ratings_.empty()) return absl::InvalidArgumentError("there are no ratings");
    const std::string* text = users_.FindText();
    format.text_ids = text_ids.value_or(text != nullptr);
    if (!format.text_ids && text != nullptr) {
      return absl::InvalidArgumentError("the user " + NotAnIntegerId(*text));
    }

    const std::vector<uint32_t> rows = users_.Sort();
    const std::vector<uint32_t> columns = items_.Sort();
    format.names = items_.names();
    format.dimension = std::ssize(columns);
    for (Rating& rating : ratings_)
      rating = {rows[rating.user], columns[rating.item], rating.value};
    std::ranges::sort(ratings_, {}, &Rating::cell);
    const auto twice = std::ranges::adjacent_find(ratings_, {}, &Rating::cell);
    if (twice == ratings_.end()) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrFormat(
        "the user %s rates the item %s more than once: keep one rating",
        internal::Quote(users_.names()[twice->user]), internal::Quote(format.names[twice->item])));
  }

  std::string Summary() const {
    return absl::StrFormat(
        "%d ratings make a point for each of %d users and a coordinate for each of %d items, in "
        "ascending order, with 0 where unrated",
        ratings_.size(), users(), format.dimension);
  }

  absl::StatusOr<PointBatch> Next() override {
    const int64_t first = user_;
    user_ = std::min(first + RecordsPerBlock(format.dimension * sizeof(double)), users());
    std::vector<double> values((user_ - first) * format.dimension);
    for (; !ratings_.empty() && ratings_.front().user < user_; ratings_.pop_front()) {
      const Rating& rating = ratings_.front();
      values[(rating.user - first) * format.dimension + rating.item] = rating.value;
    }
    PointBatch batch = {.points = Points(std::move(values), format.dimension)};
    for (int64_t user = first; user < user_; ++user) {
      if (format.text_ids) {
        batch.string_ids.push_back(users_.names()[user]);
      } else {
        batch.ids.push_back(*ParseId(users_.names()[user]));
      }
    }
    return batch;
  }

  std::optional<double> progress() const override { return static_cast<double>(user_) / users(); }

 private:
  int64_t users() const { return std::ssize(users_.names()); }

  Names users_;
  Names items_;
  std::deque<Rating> ratings_;  // Unlike a vector, it grows without a copy.
  int64_t user_ = 0;            // The next to give.
};

}  // namespace

RowReaderOr OpenPivot(const std::vector<std::string>& paths, const ReadOptions& options,
                      std::vector<ReadNote>& notes) {
  // A rating is a point of one coordinate, with its user as id and its item as label.
  ReadOptions as_list = options;
  as_list.id_column = options.pivot[0];
  as_list.label_column = options.pivot[1];
  as_list.columns = {options.pivot[2]};
  as_list.text_ids = true;
  VERNIER_ASSIGN_OR_RETURN(const std::unique_ptr<RowReader> list, OpenFiles(paths, as_list, notes));
  if (list->format.dimension != 1) {
    return absl::InvalidArgumentError("--pivot takes one column of ratings");
  }

  auto reader = std::make_unique<PivotReader>();
  VERNIER_RETURN_IF_ERROR(reader->Collect(*list));
  const std::string name = NameOfFile(paths.front()) + (paths.size() > 1 ? " and the rest" : "");
  if (const absl::Status status = reader->Arrange(options.text_ids); !status.ok()) {
    return absl::InvalidArgumentError(absl::StrFormat("%s: %s", name, status.message()));
  }
  notes.push_back({.file = name, .text = reader->Summary()});
  return reader;
}

}  // namespace vernier::io
