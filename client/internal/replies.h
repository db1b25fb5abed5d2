// Runs a query as one request or several in turn, and hands out the replies as they are read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/connection.h"
#include "client/internal/plan.h"
#include "client/internal/route.h"
#include "client/internal/status_macros.h"
#include "client/stream.h"

namespace vernier::internal {

class Replies {
 public:
  // Sends the first request. One is repeated, as `route` allows, only if nothing of its reply has
  // been handed out. If the plan has a share of a call's queries, the last two place it among them.
  Replies(Plan plan, Route route, int64_t first_query = 0, int64_t query_count = 0);

  // Waits for the next message. False at the end. Not to be called after that or a failure.
  absl::StatusOr<bool> Read(v1::TaggedAnswer& answer);

  const Place& place() const { return cursor_.place(); }  // Of the last message.

 private:
  void Send();

  Plan plan_;
  int64_t first_query_;
  absl::StatusOr<std::vector<Part>> parts_;
  size_t current_ = 0;
  Cursor cursor_;
  Route route_;
  std::unique_ptr<Connection::Reader<v1::TaggedAnswer>> reply_;
  bool reply_has_begun_ = false;
};

template <typename Piece>
using Decoder = absl::StatusOr<Piece> (*)(const v1::TaggedAnswer&, const Place&);

// A piece for each message. One that has `storage` keeps its message there too.
template <typename Piece>
Stream<Piece> StreamOf(Plan plan, Decoder<Piece> decode) {
  struct Source final : Stream<Piece>::Source {
    Source(Plan plan, Route route, Decoder<Piece> decoder)
        : replies(std::move(plan), std::move(route)), decode(decoder) {}

    std::optional<absl::StatusOr<Piece>> Next() override {
      auto answer = std::make_shared<v1::TaggedAnswer>();
      VERNIER_ASSIGN_OR_RETURN(const bool more, replies.Read(*answer));
      if (!more) return std::nullopt;
      absl::StatusOr<Piece> piece = decode(*answer, replies.place());
      if constexpr (requires { piece->storage; }) {
        if (piece.ok() && piece->storage) {
          auto both = std::pair(std::move(answer), std::move(piece->storage));
          piece->storage = std::make_shared<decltype(both)>(std::move(both));
        } else if (piece.ok()) {
          piece->storage = std::move(answer);
        }
      }
      return piece;
    }

    Replies replies;
    Decoder<Piece> decode;
  };
  Route route = plan.MakeRoute();
  return Stream<Piece>(std::make_unique<Source>(std::move(plan), std::move(route), decode));
}

}  // namespace vernier::internal
