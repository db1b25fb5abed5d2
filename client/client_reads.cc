// The call that reads points back.
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "client/client.h"
#include "client/connection.h"
#include "client/internal/context.h"
#include "client/internal/id_wire.h"
#include "client/internal/route.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"

namespace vernier {
namespace {

// Hands out whole rows, though a row may span messages.
class PointSource final : public Stream<StoredPoints>::Source {
 public:
  PointSource(std::shared_ptr<const internal::Context> context, std::string_view set,
              const ReadPointsOptions& options)
      : context_(std::move(context)),
        route_(*context_, internal::Route::Kind::kQuery, context_->Deadline(options.timeout), set) {
    request_.set_set(std::string(set));
    refusal_ = internal::CheckFilter(options.filter);
    if (!options.filter.empty()) internal::Encode(options.filter, *request_.mutable_filter());
    if (options.ids) {
      refusal_.Update(internal::CheckIds(*options.ids));
      internal::EncodeIds(*options.ids, *request_.mutable_ids());
    }
    refusal_.Update(context_->CheckFits(request_));
    if (refusal_.ok()) reply_ = route_.connection().ReadPoints(request_, route_.deadline());
  }

  std::optional<absl::StatusOr<StoredPoints>> Next() override {
    VERNIER_RETURN_IF_ERROR(refusal_);
    const bool first = !set_;
    VERNIER_ASSIGN_OR_RETURN(const bool more, first ? ReadFirst() : reply_->Read(message_));
    if (more) return WholeRows();
    if (first || rows_ != row_count_) return internal::Malformed();
    return std::nullopt;
  }

 private:
  absl::StatusOr<bool> ReadFirst() {
    const auto attempt = [this](const Connection& server, absl::Time deadline) {
      if (!reply_) reply_ = server.ReadPoints(request_, deadline);
      absl::StatusOr<bool> more = reply_->Read(message_);
      if (more.value_or(false)) {
        if (absl::Status fresh = route_.Check(message_.set()); !fresh.ok()) more = std::move(fresh);
      }
      if (!more.ok()) reply_.reset();
      return more;
    };
    VERNIER_ASSIGN_OR_RETURN(const bool more, route_.Run(attempt));
    set_ = internal::Decode(message_.set());
    row_count_ = message_.row_count();
    if (set_->schema.dimension < 1) return internal::Malformed();
    return more;
  }

  // Those of the last message, and of as many more as it takes to end on the end of a row.
  absl::StatusOr<StoredPoints> WholeRows() {
    StoredPoints piece = {.set = *set_, .row_count = row_count_};
    const Schema& schema = set_->schema;
    std::vector<std::byte> values;
    for (Add(piece, values); values.size() % (schema.dimension * SizeOf(schema.type)) != 0;) {
      VERNIER_ASSIGN_OR_RETURN(const bool more, reply_->Read(message_));
      if (!more) return internal::Malformed();
      Add(piece, values);
    }
    piece.points = Points(std::move(values), schema.type, schema.dimension);
    const int64_t rows = piece.points.rows();
    if (IdsView(piece.ids).size() != rows || std::ssize(piece.labels) != rows) {
      return internal::Malformed();
    }
    rows_ += rows;
    return piece;
  }

  void Add(StoredPoints& piece, std::vector<std::byte>& values) const {
    using internal::Append;
    Append(values, std::as_bytes(internal::SpanOf(message_.float32())));
    Append(values, std::as_bytes(internal::SpanOf(message_.float64())));
    Append(piece.ids.ids, message_.ids().ids());
    Append(piece.ids.string_ids, message_.ids().string_ids());
    for (const v1::LabelList& list : message_.labels()) {
      piece.labels.push_back(internal::StringsOf(list.labels()));
    }
    if (message_.labels().empty()) piece.labels.resize(IdsView(piece.ids).size());
  }

  std::shared_ptr<const internal::Context> context_;
  internal::Route route_;
  v1::ReadPointsRequest request_;
  absl::Status refusal_;
  std::unique_ptr<Connection::Reader<v1::ReadPointsResponse>> reply_;
  v1::ReadPointsResponse message_;
  std::optional<SetInfo> set_;
  int64_t row_count_ = 0;
  int64_t rows_ = 0;  // That have been handed out.
};

}  // namespace

Stream<StoredPoints> Client::ReadPoints(std::string_view set,
                                        const ReadPointsOptions& options) const {
  return Stream<StoredPoints>(std::make_unique<PointSource>(context_, set, options));
}

}  // namespace vernier
