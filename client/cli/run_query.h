// What the commands that query share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/output.h"
#include "client/cli/sides.h"
#include "client/client.h"
#include "client/internal/status_macros.h"

namespace vernier::cli {

inline constexpr Output::Field kDistance = {"distance", "<f8"};
inline constexpr Output::Field kCount = {"count", "<i8"};

inline Output::Field IdField(std::string_view name, IdType type) {
  return {name, type == IdType::kString ? Output::kTextType : "<i8"};
}
inline Output::Field QueryField(const Sides& sides) {
  return IdField("query", sides.query_id_type());
}
inline Output::Field PointField(const Sides& sides) { return IdField("id", sides.data_id_type()); }

// An entry of a column of string ids, which is empty for a side that has none.
inline std::string_view TextAt(const std::vector<std::string>& column, size_t index) {
  return column.empty() ? std::string_view() : column[index];
}

inline double ShareOf(int64_t done, int64_t all) {
  return all == 0 ? 1 : static_cast<double>(done) / static_cast<double>(all);
}

// Opens the output and resolves the sides, lets `query` write its answer, and finishes the output.
template <typename Query>
absl::Status RunQuery(const Client& client, const Arguments& arguments, const Query& query) {
  Output output(arguments);
  VERNIER_RETURN_IF_ERROR(output.Open());
  Sides sides(client, arguments);
  VERNIER_RETURN_IF_ERROR(sides.Resolve());
  output.ShowProgress(std::nullopt);
  VERNIER_RETURN_IF_ERROR(query(sides, output));
  return output.Finish();
}

// Stops at the first failure, to read or to write. `write` gives the share of the answer so far.
template <typename Piece, typename Write>
absl::Status Drain(Stream<Piece> stream, Output& output, const Write& write) {
  for (const absl::StatusOr<Piece>& piece : stream) {
    VERNIER_RETURN_IF_ERROR(piece.status());
    output.ShowProgress(write(*piece));
    VERNIER_RETURN_IF_ERROR(output.status());
  }
  return absl::OkStatus();
}

}  // namespace vernier::cli
