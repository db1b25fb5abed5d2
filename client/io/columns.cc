#include "client/io/columns.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/cells.h"

namespace vernier::io {
namespace {

using Columns = std::vector<int64_t>;
using Names = std::span<const std::string_view>;

Columns Range(int64_t first, int64_t end) {
  Columns columns(end - first);
  std::iota(columns.begin(), columns.end(), first);
  return columns;
}

template <typename Predicate>
Columns Where(Names names, const Predicate& predicate) {
  Columns columns = Range(0, std::ssize(names));
  std::erase_if(columns, [&](int64_t column) { return !predicate(names[column]); });
  return columns;
}

Columns WithRole(Names names, Role role) {
  return Where(names, [role](std::string_view name) { return RoleOf(name) == role; });
}

// So that "userid" finds "user id" and "user_id".
std::string JoinWords(std::string name) {
  std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return name;
}

// The columns that match `asked` the most closely.
Columns Named(const std::string& asked, Names names) {
  Columns found = Where(names, [&](std::string_view name) { return name == asked; });
  if (!found.empty()) return found;
  const std::string lower = absl::AsciiStrToLower(asked);
  found = Where(names, [&](std::string_view name) {
    return PlainName(name) == lower || absl::AsciiStrToLower(std::string(name)) == lower;
  });
  // A range such as 1-2 must not find a column that is named 12.
  if (!found.empty() || std::ranges::none_of(lower, absl::ascii_isalpha)) return found;
  const std::string joined = JoinWords(lower);
  return Where(names, [&](std::string_view name) { return JoinWords(PlainName(name)) == joined; });
}

absl::StatusOr<Columns> Find(const std::string& asked, Names names, int64_t width) {
  Columns named = Named(asked, names);
  if (named.size() == 1) return named;
  if (named.size() > 1) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%d columns are named %s: give a position instead", named.size(), internal::Quote(asked)));
  }
  if (asked == "all") return Range(0, width);

  const std::vector<std::string> ends = internal::Split(asked, '-');
  const auto first = internal::ParseNumber<int64_t>(ends.front());
  const auto last = internal::ParseNumber<int64_t>(ends.back());
  if (ends.size() <= 2 && first >= 1 && first <= last && last <= width) {
    return Range(*first - 1, *last);
  }
  constexpr size_t kMaxShown = 30;
  return absl::InvalidArgumentError(
      absl::StrFormat("there is no column %s: the columns are %s", internal::Quote(asked),
                      names.empty() ? absl::StrFormat("1 to %d, and have no names", width)
                                    : internal::Join(names | std::views::take(kMaxShown), ", ")));
}

absl::StatusOr<std::optional<int64_t>> FindOne(const std::string& asked, Names names,
                                               int64_t width) {
  if (asked.empty()) return std::nullopt;
  VERNIER_ASSIGN_OR_RETURN(const Columns found, Find(asked, names, width));
  if (found.size() == 1) return found.front();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is %d columns, not one", internal::Quote(asked), found.size()));
}

std::string_view CellOf(const Record& row, int64_t column) {
  return column < std::ssize(row.cells) ? row.cells[column] : "";
}

// Words, as against numbers that are written badly: those must be refused, not left out.
bool HoldsText(const Layout& layout, int64_t column) {
  bool any = false;
  for (const Record& row : layout.sample) {
    const std::string_view cell = CellOf(row, column);
    if (cell.empty()) continue;
    if (IsMeantAsNumber(cell) || absl::ascii_isdigit(cell.front())) return false;
    any = true;
  }
  return any;
}

// Whole numbers that rise: one at a time, or beside columns that have fractions.
bool HoldsIndex(const Layout& layout, int64_t column) {
  constexpr size_t kMinRows = 3;
  if (layout.sample.size() < kMinRows) return false;
  bool consecutive = true;
  bool fractions = false;
  std::optional<int64_t> before;
  for (const Record& row : layout.sample) {
    const auto value = internal::ParseNumber<int64_t>(CellOf(row, column));
    if (value < 0 || value <= before) return false;
    consecutive &= !before || *value - *before == 1;
    fractions |= std::ranges::any_of(row.cells, [](std::string_view cell) {
      return cell.find_first_of(".,") != std::string_view::npos;
    });
    before = value;
  }
  return consecutive || fractions;
}

absl::Status Ambiguous(const Layout& layout, const std::string& why) {
  return absl::InvalidArgumentError(absl::StrFormat(
      "line %d: %s: name the coordinates with --columns", layout.model().line, why));
}

// Latitude and longitude, or x, y and any z. Empty if the header has neither.
absl::StatusOr<Columns> ChooseByName(const Layout& layout, Names names, bool geographic) {
  const auto find = [&](std::initializer_list<Role> roles) {
    Columns all;
    for (const Role role : roles) {
      const Columns columns = WithRole(names, role);
      if (columns.empty() && role != Role::kZ) return Columns();
      all.insert(all.end(), columns.begin(), columns.end());
    }
    return all;
  };
  Columns chosen = find({Role::kLatitude, Role::kLongitude});
  const Columns cartesian = find({Role::kX, Role::kY, Role::kZ});
  if (geographic && chosen.empty() && !cartesian.empty()) {
    return Ambiguous(layout, "haversine takes latitude and then longitude, usually y and then x");
  }
  if (chosen.empty() && cartesian.empty() &&
      !(find({Role::kLatitude}).empty() && find({Role::kLongitude}).empty())) {
    return Ambiguous(layout, "the header has only one of latitude and longitude");
  }
  const bool both = !geographic && !chosen.empty() && !cartesian.empty();
  if (!geographic) chosen.insert(chosen.end(), cartesian.begin(), cartesian.end());

  const auto same_role = [&](int64_t a, int64_t b) { return RoleOf(names[a]) == RoleOf(names[b]); };
  if (both || std::ranges::adjacent_find(chosen, same_role) != chosen.end()) {
    return Ambiguous(layout, ListColumns(layout, chosen) + " could each be coordinates");
  }
  return chosen;
}

absl::StatusOr<Columns> ChooseByContent(const Layout& layout, Names names, const Selection& tags,
                                        const ReadOptions& options, bool xyz) {
  Columns chosen = Range(0, layout.model().width());
  std::erase_if(chosen, [&](int64_t column) { return tags.IsTag(column); });
  const int64_t width = std::ssize(chosen);
  if (xyz && names.empty() && width > 3) chosen.resize(3);
  if (!names.empty()) {
    std::erase_if(chosen, [&](int64_t column) {
      return RoleOf(names[column]) == Role::kId || HoldsText(layout, column);
    });
  }
  if (chosen.empty()) return Ambiguous(layout, "every column is named as an id or holds text");

  const bool width_is_known =
      std::ssize(chosen) == width && (width == options.dimension || (xyz && width == 3));
  if (chosen.size() > 1 && !width_is_known && !tags.id && HoldsIndex(layout, chosen.front())) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "line %d: column %d counts upwards, like an index: leave it out with --columns %d-%d, or "
        "keep it with --columns all",
        layout.sample.front().line, chosen[0] + 1, chosen[1] + 1, chosen.back() + 1));
  }
  return chosen;
}

}  // namespace

absl::StatusOr<Selection> FindColumns(const ReadOptions& options, Names names, int64_t width) {
  Selection selection;
  VERNIER_ASSIGN_OR_RETURN(selection.id, FindOne(options.id_column, names, width));
  VERNIER_ASSIGN_OR_RETURN(selection.label, FindOne(options.label_column, names, width));
  for (const std::string& asked : options.columns) {
    VERNIER_ASSIGN_OR_RETURN(Columns found, Find(asked, names, width));
    if (asked == "all") std::erase_if(found, [&](int64_t at) { return selection.IsTag(at); });
    if (found.empty()) return absl::InvalidArgumentError("no column is left for the coordinates");
    selection.coordinates.insert(selection.coordinates.end(), found.begin(), found.end());
  }
  return selection;
}

absl::StatusOr<Selection> ChooseColumns(const Layout& layout, const ReadOptions& options,
                                        bool xyz) {
  const int64_t width = layout.model().width();
  const Names names = layout.header ? Names(layout.header->cells).first(width) : Names();
  VERNIER_ASSIGN_OR_RETURN(Selection selection, FindColumns(options, names, width));
  Columns& chosen = selection.coordinates;
  if (chosen.empty()) {
    std::vector<std::string_view> free(names.begin(), names.end());
    for (int64_t column = 0; column < std::ssize(free); ++column) {
      if (selection.IsTag(column)) free[column] = "";
    }
    VERNIER_ASSIGN_OR_RETURN(chosen, ChooseByName(layout, free, options.geographic));
  }
  if (chosen.empty()) {
    VERNIER_ASSIGN_OR_RETURN(chosen, ChooseByContent(layout, names, selection, options, xyz));
  }
  if (options.geographic && !names.empty() &&
      (RoleOf(names[chosen.front()]) == Role::kLongitude ||
       RoleOf(names[chosen.back()]) == Role::kLatitude)) {
    return Ambiguous(
        layout, "haversine takes latitude and then longitude, not " + ListColumns(layout, chosen));
  }
  return selection;
}

std::string ListColumns(const Layout& layout, std::span<const int64_t> columns) {
  constexpr size_t kMaxShown = 8;
  std::string list = internal::Join(columns | std::views::take(kMaxShown), ", ", [&](int64_t at) {
    const std::string_view name = layout.header ? layout.header->cells[at] : "";
    return name.empty() ? std::to_string(at + 1) : internal::Quote(name);
  });
  if (columns.size() > kMaxShown) {
    absl::StrAppendFormat(&list, " and %d more", columns.size() - kMaxShown);
  }
  return list;
}

}  // namespace vernier::io
