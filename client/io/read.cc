#include "client/io/read.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/status/status.h"
#include "client/internal/status_macros.h"
#include "client/io/files.h"
#include "client/io/pivot.h"
#include "client/io/row_reader.h"

namespace vernier {
namespace {

absl::Status Check(const std::vector<std::string>& paths, const ReadOptions& options) {
  if (paths.empty()) return absl::InvalidArgumentError("there are no files to read");
  if (std::ranges::count(paths, "-") > 1) {
    return absl::InvalidArgumentError("standard input can be read only once");
  }
  const bool tags = !options.id_column.empty() || !options.label_column.empty();
  if (options.transpose && tags) {
    return absl::InvalidArgumentError("--transpose takes neither --id-column nor --label-column");
  }
  if (options.id_from_name && (!options.id_column.empty() || !options.pivot.empty() ||
                               std::ranges::count(paths, "-") > 0)) {
    return absl::InvalidArgumentError(
        "--id-from-name takes neither --id-column, --pivot nor standard input");
  }
  if (options.pivot.empty()) return absl::OkStatus();
  if (options.pivot.size() != 3 || std::ranges::count(options.pivot, "") > 0) {
    return absl::InvalidArgumentError("--pivot takes three columns: user,item,rating");
  }
  if (tags || options.transpose || !options.columns.empty()) {
    return absl::InvalidArgumentError(
        "--pivot takes none of --columns, --id-column, --label-column and --transpose");
  }
  return absl::OkStatus();
}

template <typename T>
void MoveToEnd(std::vector<T>& from, std::vector<T>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

}  // namespace

struct PointReader::State {
  std::vector<ReadNote> notes;
  std::unique_ptr<io::RowReader> rows;
  std::optional<absl::Status> end;
};

absl::StatusOr<PointReader> PointReader::Open(const std::vector<std::string>& paths,
                                              const ReadOptions& options) {
  VERNIER_RETURN_IF_ERROR(Check(paths, options));
  auto state = std::make_unique<State>();
  const auto open = options.pivot.empty() ? io::OpenFiles : io::OpenPivot;
  VERNIER_ASSIGN_OR_RETURN(state->rows, open(paths, options, state->notes));
  return PointReader(std::move(state));
}

PointReader::PointReader(std::unique_ptr<State> state) : state_(std::move(state)) {}
PointReader::PointReader(PointReader&&) noexcept = default;
PointReader& PointReader::operator=(PointReader&&) noexcept = default;
PointReader::~PointReader() = default;

const PointFormat& PointReader::format() const { return state_->rows->format; }

absl::StatusOr<std::optional<PointBatch>> PointReader::Next() {
  if (!state_->end) {
    absl::StatusOr<PointBatch> batch = state_->rows->Next();
    if (batch.ok() && batch->points.rows() > 0) return *std::move(batch);
    state_->end = batch.status();
  }
  VERNIER_RETURN_IF_ERROR(*state_->end);
  return std::nullopt;
}

std::vector<ReadNote> PointReader::TakeNotes() { return std::exchange(state_->notes, {}); }

std::optional<double> PointReader::progress() const { return state_->rows->progress(); }

absl::StatusOr<PointFile> ReadPoints(const std::string& path, const ReadOptions& options) {
  VERNIER_ASSIGN_OR_RETURN(PointReader reader, PointReader::Open({path}, options));
  PointFile file;
  std::vector<std::byte> bytes;
  for (;;) {
    VERNIER_ASSIGN_OR_RETURN(std::optional<PointBatch> batch, reader.Next());
    if (!batch) break;
    bytes.insert(bytes.end(), batch->points.bytes().begin(), batch->points.bytes().end());
    MoveToEnd(batch->ids, file.ids);
    MoveToEnd(batch->string_ids, file.string_ids);
    MoveToEnd(batch->labels, file.labels);
  }
  file.points = Points(std::move(bytes), reader.format().type, reader.format().dimension);
  file.names = reader.format().names;
  for (ReadNote& note : reader.TakeNotes()) file.notes.push_back(std::move(note.text));
  return file;
}

}  // namespace vernier
