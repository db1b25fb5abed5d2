#include "client/cli/upload.h"

#include "absl/strings/str_format.h"
#include "client/cli/id_flags.h"
#include "client/cli/inputs.h"
#include "client/cli/terminal.h"
#include "client/cli/undo.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::cli {
namespace {

void AddLabels(const std::string& cell, const std::string& separator, Labels& labels) {
  for (std::string& label :
       separator.empty() ? Labels{cell} : internal::Split(cell, separator.front())) {
    if (!label.empty()) labels.push_back(std::move(label));
  }
}

}  // namespace

bool ReadsIds(const Arguments& arguments) {
  return !arguments.id_column.empty() || !arguments.pivot.empty() || arguments.read.id_from_name;
}

bool ReadsIdsOrLabels(const Arguments& arguments) {
  return ReadsIds(arguments) || !arguments.label_column.empty();
}

absl::StatusOr<Upload> Upload::Open(const Arguments& arguments,
                                    const std::vector<std::string>& paths, const Schema& schema,
                                    std::optional<IdType> id_type) {
  if (arguments.id_type == IdType::kString && !ReadsIds(arguments)) {
    return absl::InvalidArgumentError(
        "--id-type string needs --id-column, --id-from-name or --pivot");
  }
  VERNIER_ASSIGN_OR_RETURN(Labels labels, ParseLabels("--labels", arguments.labels));
  ReadOptions options = ReadingFor(schema, arguments.read);
  options.id_column = arguments.id_column;
  options.label_column = arguments.label_column;
  options.pivot = arguments.pivot;
  if (arguments.id_type) id_type = arguments.id_type;
  if (id_type && ReadsIds(arguments)) options.text_ids = id_type == IdType::kString;

  Progress progress(arguments);
  progress.Show("reading");
  VERNIER_ASSIGN_OR_RETURN(PointReader reader, PointReader::Open(paths, options));
  Upload upload(arguments, std::move(reader), std::move(labels));
  upload.ShowNotes();
  VERNIER_RETURN_IF_ERROR(CheckDimension(paths.front(), upload.reader_.format().dimension, schema));
  return upload;
}

void Upload::Describe(Schema& schema) const {
  const PointFormat& format = reader_.format();
  schema.dimension = format.dimension;
  schema.type = Rounds(*arguments_) ? DataType::kFloat32 : StorageFor(format.type);
  schema.id_type = format.text_ids ? IdType::kString : IdType::kInt64;
}

absl::StatusOr<WriteResult> Upload::WriteTo(const Client& client, const std::string& set) {
  Progress progress(*arguments_);
  progress.Show("loading", reader_.progress());
  const auto next = [&] {
    absl::StatusOr<std::optional<WriteBatch>> batch = Next();
    if (batch_) {
      progress.Show(absl::StrFormat("loading %d points", rows_), reader_.progress());
    } else {
      progress.Show(absl::StrFormat("indexing %d points", rows_));
    }
    return batch;
  };
  return client.WriteFrom(set, next,
                          {.replace = arguments_->replace, .request_id = arguments_->request_id});
}

absl::StatusOr<std::optional<WriteBatch>> Upload::Next() {
  VERNIER_ASSIGN_OR_RETURN(batch_, reader_.Next());
  HaltIfInterrupted();
  ShowNotes();
  if (!batch_) return std::nullopt;
  VERNIER_ASSIGN_OR_RETURN(
      batch_->points,
      RoundIfTold(batch_->points, absl::StrFormat("counting from row %d", rows_), *arguments_));
  const int64_t rows = batch_->points.rows();
  rows_ += rows;

  labels_.assign(batch_->labels.empty() && shared_labels_.empty() ? 0 : rows, shared_labels_);
  for (size_t row = 0; row < batch_->labels.size(); ++row) {
    AddLabels(batch_->labels[row], arguments_->label_separator, labels_[row]);
  }
  return WriteBatch{.points = batch_->points,
                    .ids = batch_->ids.empty() ? IdsView(batch_->string_ids) : IdsView(batch_->ids),
                    .labels = labels_};
}

void Upload::ShowNotes() {
  for (const ReadNote& note : reader_.TakeNotes()) {
    Note(*arguments_, absl::StrFormat("%s: %s", note.file, note.text));
  }
}

}  // namespace vernier::cli
