// What the commands that query share.
#pragma once

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cli/arguments.h"
#include "client/cli/output.h"
#include "client/cli/sides.h"
#include "client/client.h"
#include "client/internal/status_macros.h"

namespace vernier::cli {

inline constexpr Output::Field kQuery = {"query", "<i8"};
inline constexpr Output::Field kId = {"id", "<i8"};
inline constexpr Output::Field kDistance = {"distance", "<f8"};
inline constexpr Output::Field kCount = {"count", "<i8"};

// Opens the output and resolves the sides, lets `query` write its answer, and finishes the output.
template <typename Query>
absl::Status RunQuery(const Client& client, const Arguments& arguments, const Query& query) {
  Output output;
  VERNIER_RETURN_IF_ERROR(output.Open(arguments.output));
  Sides sides(client, arguments);
  VERNIER_RETURN_IF_ERROR(sides.Resolve());
  VERNIER_RETURN_IF_ERROR(query(sides, output));
  return output.Finish();
}

// Stops at the first failure, to read or to write.
template <typename Piece, typename Write>
absl::Status Drain(Stream<Piece> stream, const Output& output, const Write& write) {
  for (const absl::StatusOr<Piece>& piece : stream) {
    VERNIER_RETURN_IF_ERROR(piece.status());
    write(*piece);
    VERNIER_RETURN_IF_ERROR(output.status());
  }
  return absl::OkStatus();
}

}  // namespace vernier::cli
