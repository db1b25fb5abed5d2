#include "server/rpc/matrix_reply.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "server/rpc/errors.h"
#include "server/rpc/schema.h"
#include "server/scheduler/cost.h"
#include "server/scheduler/joined_rows.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using kernels::DataType;

// The allocator reuses a buffer this large, where it would map a much larger one afresh.
constexpr int64_t kMaxBlockBytes = 8 << 20;
// The engine copies a block's queries as float64, which for few columns dwarfs the entries.
constexpr int64_t kMaxQueryValues = 1 << 24;

// Consecutive entries of the matrix: whole rows, or a stretch of one row.
struct MatrixBlock {
  int64_t entries() const { return rows * columns; }

  int64_t first_row = 0;
  int64_t first_column = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<int64_t> strips;          // The widths that it was computed in.
  std::shared_ptr<std::byte[]> values;  // One strip after another, each row-major.
};

// How many of the `count` points of `data` from `first` on make the next strip. Scattered points
// are copied together, so they come a limited number at a time.
int64_t StripWidth(const Side& data, int64_t first, int64_t count) {
  const int64_t copied = std::min(count, kMaxQueryValues / data.dim());
  if (data.Rows(first, copied).size() > 1) return copied;
  return CountOf(data.Rows(first, count).front());
}

// `form` has all of the engine's request but the points.
absl::Status Compute(kernels::Engine& engine, const Operands& operands, kernels::MatrixRequest form,
                     MatrixBlock& block) {
  if (block.entries() == 0) return absl::OkStatus();
  VERNIER_ASSIGN_OR_RETURN(
      const JoinedRows queries,
      JoinedRows::Of(operands.queries.Rows(block.first_row, block.rows), engine));
  form.rows = queries.rows;
  std::byte* out = block.values.get();
  for (int64_t column = 0; column < block.columns; column += block.strips.back()) {
    const int64_t first = block.first_column + column;
    const int64_t width = block.strips.emplace_back(
        form.paired ? 1 : StripWidth(operands.data, first, block.columns - column));
    VERNIER_ASSIGN_OR_RETURN(
        const JoinedRows points,
        JoinedRows::Of(form.paired ? operands.data.Rows(block.first_row, block.rows)
                                   : operands.data.Rows(first, width),
                       engine));
    form.columns = std::get<kernels::SegmentRows>(points.rows);
    const int64_t bytes = block.rows * width * SizeOf(form.type);
    VERNIER_RETURN_IF_ERROR(engine.Matrix(form, std::span(out, bytes)));
    out += bytes;
  }
  return absl::OkStatus();
}

// Appends the entries of `block` from `begin` to `end`, counted in row-major order.
template <typename T>
void AppendEntries(const MatrixBlock& block, int64_t begin, int64_t end,
                   google::protobuf::RepeatedField<T>& field) {
  T* out = Extend(field, end - begin);
  if (block.strips.size() == 1 || block.columns == 1) {  // They are in that order already.
    std::copy_n(reinterpret_cast<const T*>(block.values.get()) + begin, end - begin, out);
    return;
  }
  for (int64_t row = begin / block.columns; row * block.columns < end; ++row) {
    const T* values = reinterpret_cast<const T*>(block.values.get());
    int64_t start = row * block.columns;  // Of this row's run in this strip.
    for (const int64_t width : block.strips) {
      const T* run = values + row * width;
      out = std::copy(run + std::clamp<int64_t>(begin - start, 0, width),
                      run + std::clamp<int64_t>(end - start, 0, width), out);
      values += block.rows * width;
      start += width;
    }
  }
}

// Turns one block into messages. The first block also carries the ids.
class BlockPacker {
 public:
  BlockPacker(const Operands& operands, DataType type, MatrixBlock block)
      : operands_(operands), type_(type), block_(std::move(block)) {
    if (block_.first_row > 0 || block_.first_column > 0) return;
    if (operands.queries.set()) row_ids_left_ = operands.queries.count();
    if (operands.data.needs_ids()) column_ids_left_ = operands.data.count();
  }

  bool operator()(v1::MatrixResponse& message) {
    message.set_result_type(ToProto(type_));
    int64_t room = kMessagePayload;
    PackIds(operands_.queries, row_ids_left_, room, *message.mutable_row_ids(),
            *message.mutable_row_string_ids());
    PackIds(operands_.data, column_ids_left_, room, *message.mutable_column_ids(),
            *message.mutable_column_string_ids());
    if (row_ids_left_ + column_ids_left_ > 0) return true;
    if (block_.entries() == 0) return false;

    const int64_t begin = packed_;
    packed_ = std::min(begin + room / SizeOf(type_), block_.entries());
    message.set_first_row(block_.first_row + begin / block_.columns);
    message.set_first_column(block_.first_column + begin % block_.columns);
    if (type_ == DataType::kFloat32) {
      AppendEntries(block_, begin, packed_, *message.mutable_float32());
    } else {
      AppendEntries(block_, begin, packed_, *message.mutable_float64());
    }
    return packed_ < block_.entries();
  }

 private:
  static void PackIds(const Side& side, int64_t& left, int64_t& room, IdField& ids,
                      StringField& strings) {
    const int64_t count = std::min(left, room / side.id_bytes());
    side.AppendIds(side.count() - left, count, ids, strings);
    left -= count;
    room -= count * side.id_bytes();
  }

  const Operands& operands_;
  DataType type_;
  MatrixBlock block_;
  int64_t row_ids_left_ = 0;
  int64_t column_ids_left_ = 0;
  int64_t packed_ = 0;
};

// Even a matrix with no entries has one block, for its ids.
class MatrixReply final : public Reply<v1::MatrixResponse> {
 public:
  MatrixReply(Operands operands, kernels::MatrixRequest form, const SliceOptions& options)
      : operands_(std::move(operands)),
        form_(std::move(form)),
        width_(form_.paired ? 1 : operands_.data.count()),
        entries_(operands_.queries.count() * width_),
        max_block_entries_(std::max<int64_t>(options.matrix_terms / operands_.data.dim() /
                                                 CostOf(operands_.metric, operands_.data.dim()),
                                             1)) {}

  void Introduce(v1::MatrixResponse& first) const override {
    *first.mutable_header() = operands_.Header();
  }

  bool done() const override { return started_ && next_ == entries_; }

  Slice Next(int64_t window) override {
    const int64_t room = std::min(window, kMaxBlockBytes) / SizeOf(form_.type);
    if (entries_ > 0) block_ = NextBlock(std::min({room, max_block_entries_, entries_ - next_}));
    return {[this](kernels::Engine& engine) { return Compute(engine, operands_, form_, block_); },
            block_.entries() * SizeOf(form_.type)};
  }

  absl::StatusOr<Part<v1::MatrixResponse>> Accept(Outcome /*outcome*/) override {
    started_ = true;
    next_ += block_.entries();
    return BlockPacker(operands_, form_.type, std::exchange(block_, {}));
  }

 private:
  MatrixBlock NextBlock(int64_t max_entries) const {
    MatrixBlock block = {.first_row = next_ / width_, .first_column = next_ % width_};
    block.columns = std::min(width_ - block.first_column, max_entries);
    block.rows = block.columns == width_ ? max_entries / width_ : 1;
    block.rows = std::min(block.rows, kMaxQueryValues / operands_.data.dim());
    block.values =
        std::make_unique_for_overwrite<std::byte[]>(block.entries() * SizeOf(form_.type));
    return block;
  }

  const Operands operands_;
  const kernels::MatrixRequest form_;
  const int64_t width_;
  const int64_t entries_;
  const int64_t max_block_entries_;
  bool started_ = false;
  int64_t next_ = 0;   // The first entry that is not computed, in row-major order.
  MatrixBlock block_;  // The one that is being computed.
};

}  // namespace

ReplyOr<v1::MatrixResponse> Answer(const v1::MatrixRequest& request, const Resources& resources) {
  VERNIER_ASSIGN_OR_RETURN(Operands operands, Operands::Open(OperandFields(request), resources));
  const DataType wider =
      operands.data.type() == DataType::kFloat64 ? DataType::kFloat64 : operands.queries.type();
  VERNIER_ASSIGN_OR_RETURN(const DataType type,
                           ParseType(request.result_type(), wider, "result_type"));
  if (request.similarity() && operands.metric.kind == kernels::MetricKind::kDot) {
    return InvalidField("similarity is 1 / (1 + d), and does not apply to dot, whose d may be -1.");
  }
  VERNIER_RETURN_IF_ERROR(operands.Prepare(Operands::Use::kMatrix, resources));
  if (request.paired() && operands.queries.count() != operands.data.count()) {
    return InvalidField("paired needs as many queries as points, but there are ",
                        operands.queries.count(), " and ", operands.data.count(), ".");
  }
  kernels::MatrixRequest form = {.metric = operands.metric, .type = type};
  form.paired = request.paired();
  form.similarity = request.similarity();
  return std::make_unique<MatrixReply>(std::move(operands), std::move(form), resources.slices);
}

}  // namespace vernier::server
