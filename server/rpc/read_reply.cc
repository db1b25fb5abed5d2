#include "server/rpc/read_reply.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "server/catalog/listing.h"
#include "server/rpc/ids.h"
#include "server/rpc/schema.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using Page = v1::ReadPointsResponse;

constexpr int64_t kMaxSliceBytes = 4 << 20;
constexpr int64_t kSetBytes = 64 << 10;  // The most that the first message's PointSet takes.

struct Rows {
  int64_t first = 0;
  Block block;
  std::vector<std::byte> values;
};

// Turns some rows into messages.
class RowPacker {
 public:
  explicit RowPacker(std::shared_ptr<const Rows> rows) : rows_(std::move(rows)) {}

  bool operator()(Page& message) {
    const kernels::PointsView values = rows_->block.values;
    const int64_t begin = packed_;
    message.set_first_row(rows_->first + begin / values.dim);
    message.set_first_column(begin % values.dim);
    for (int64_t room = kMessagePayload - kSetBytes; packed_ < values.rows * values.dim;) {
      const int64_t row = packed_ / values.dim;
      if (packed_ % values.dim == 0) room -= TagBytes(row);
      const int64_t count = std::min((row + 1) * values.dim - packed_, room / SizeOf(values.type));
      if (count <= 0) break;
      if (packed_ % values.dim == 0) AddTags(row, message);
      packed_ += count;
      room -= count * SizeOf(values.type);
    }
    if (values.type == kernels::DataType::kFloat32) {
      message.mutable_float32()->Add(values.Row<float>(0) + begin, values.Row<float>(0) + packed_);
    } else {
      message.mutable_float64()->Add(values.Row<double>(0) + begin,
                                     values.Row<double>(0) + packed_);
    }
    const auto is_empty = [](const v1::LabelList& list) { return list.labels().empty(); };
    if (std::all_of(message.labels().begin(), message.labels().end(), is_empty)) {
      message.clear_labels();
    }
    return packed_ < values.rows * values.dim;
  }

 private:
  // On the wire a label takes at most half as much again as it does here.
  int64_t TagBytes(int64_t row) const {
    const Block& block = rows_->block;
    return 12 + std::ssize(block.string_ids[row]) + std::ssize(block.labels[row]) * 3 / 2;
  }

  void AddTags(int64_t row, Page& message) const {
    const Block& block = rows_->block;
    if (block.string_ids.size() > 0) {
      *message.mutable_ids()->add_string_ids() = block.string_ids[row];
    } else {
      message.mutable_ids()->add_ids(block.IdOf(row));
    }
    if (block.labels.size() == 0) return;
    v1::LabelList& list = *message.add_labels();
    ForEachLabel(block.labels[row], [&](std::string_view label) { *list.add_labels() = label; });
  }

  std::shared_ptr<const Rows> rows_;
  int64_t packed_ = 0;  // In values.
};

class ReadReply final : public Reply<Page> {
 public:
  ReadReply(Version set, Listing listing) : set_(std::move(set)), listing_(std::move(listing)) {}

  void Introduce(Page& first) const override {
    *first.mutable_set() = ToProto(*set_);
    first.set_row_count(listing_.size());
  }

  bool done() const override { return next_ == listing_.size(); }

  Slice Next(int64_t window) override {
    const int64_t row_bytes = set_->schema->row_bytes();
    const int64_t bytes = std::max(std::min(window, kMaxSliceBytes), row_bytes);
    const int64_t count = std::clamp<int64_t>(bytes / (row_bytes + 8), 1, listing_.size() - next_);
    const auto read = [=, this](kernels::Engine& engine) -> absl::Status {
      std::vector<int64_t> ids(count);
      for (int64_t i = 0; i < count; ++i) ids[i] = listing_.IdAt(next_ + i);
      rows_ = std::make_shared<Rows>(Rows{.first = next_});
      VERNIER_ASSIGN_OR_RETURN(rows_->block, set_->Read(engine, ids, bytes, rows_->values));
      return absl::OkStatus();
    };
    return {read, std::min(bytes, listing_.size() * (row_bytes + 8))};
  }

  absl::StatusOr<Part<Page>> Accept(Outcome /*outcome*/) override {
    next_ += rows_->block.rows();
    return RowPacker(std::move(rows_));
  }

 private:
  const Version set_;
  const Listing listing_;
  int64_t next_ = 0;
  std::shared_ptr<Rows> rows_;  // That are being read.
};

}  // namespace

ReplyOr<Page> ReadBack(const v1::ReadPointsRequest& request, const Resources& resources) {
  VERNIER_ASSIGN_OR_RETURN(Version set, resources.catalog.Find(request.set()));
  VERNIER_ASSIGN_OR_RETURN(std::vector<int64_t> ids, WireIds(request.ids(), "ids").Existing(*set));
  Version view = set;
  if (request.has_filter()) {
    VERNIER_ASSIGN_OR_RETURN(
        view, ApplyFilter(request.filter(), *set, resources.engine, resources.filters));
  }
  VERNIER_ASSIGN_OR_RETURN(Listing listing,
                           request.has_ids() ? Listing::Of(std::move(ids), *view, resources.staging)
                                             : Listing::OfAll(*view, resources.staging));
  return std::make_unique<ReadReply>(std::move(set), std::move(listing));
}

}  // namespace vernier::server
