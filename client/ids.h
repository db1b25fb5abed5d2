// What tells points apart: ids, labels, and the filters that go by them.
//
// A set has either int64 ids or string ids. Wherever a type has a member of each kind, such as
// `ids` and `string_ids`, only the one of the set's kind is used. Text is UTF-8.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace vernier {

enum class IdType : uint8_t {
  kInt64,   // Any but the least. Id order is numeric.
  kString,  // From 1 to 256 bytes. Id order is that of first writing.
};

// NOLINTBEGIN(google-explicit-constructor): a call site names ids of either kind directly.

struct IdList {
  IdList() = default;
  IdList(std::vector<int64_t> numbers) : ids(std::move(numbers)) {}
  IdList(std::vector<std::string> strings) : string_ids(std::move(strings)) {}
  IdList(std::initializer_list<int64_t> numbers) : ids(numbers) {}
  IdList(std::initializer_list<std::string> strings) : string_ids(strings) {}

  bool empty() const { return ids.empty() && string_ids.empty(); }
  friend bool operator==(const IdList&, const IdList&) = default;

  std::vector<int64_t> ids;
  std::vector<std::string> string_ids;
};

// Ids that something else owns: an IdList, or a vector, array or span.
struct IdsView {
  IdsView() = default;
  IdsView(const IdList& list) : ids(list.ids), string_ids(list.string_ids) {}
  template <std::convertible_to<std::span<const int64_t>> Numbers>
  IdsView(const Numbers& numbers) : ids(numbers) {}
  template <std::convertible_to<std::span<const std::string>> Strings>
  IdsView(const Strings& strings) : string_ids(strings) {}

  int64_t size() const { return std::ssize(ids) + std::ssize(string_ids); }
  bool empty() const { return size() == 0; }

  IdsView Slice(int64_t first, int64_t count) const {
    if (string_ids.empty()) return ids.subspan(first, count);
    return string_ids.subspan(first, count);
  }

  std::span<const int64_t> ids;
  std::span<const std::string> string_ids;
};

// NOLINTEND(google-explicit-constructor)

// Each has from 1 to 256 bytes. A point has up to 256, which are read back in byte order.
using Labels = std::vector<std::string>;

// Chooses the points that meet every condition. The answer is exactly that for a set that holds
// only those. A label or an id that no point has is not an error.
struct Filter {
  bool empty() const {
    return any_labels.empty() && all_labels.empty() && no_labels.empty() && !allowed &&
           denied.empty();
  }

  Labels any_labels;              // The point has at least one of these, if there are any.
  Labels all_labels;              // It has all of these.
  Labels no_labels;               // It has none of these.
  std::optional<IdList> allowed;  // Its id is one of these. An empty list allows no point.
  IdList denied;                  // Its id is none of these.
};

}  // namespace vernier
