#include "client/io/files.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/cells.h"
#include "client/io/formats.h"
#include "client/io/source.h"

namespace vernier::io {
namespace {

struct File {
  absl::Status Open(const ReadOptions& options) {
    VERNIER_ASSIGN_OR_RETURN(source, Source::Open(path));
    reopens = path != "-" && source->size();
    VERNIER_ASSIGN_OR_RETURN(rows, OpenFormat(*source, path, options));
    size = source->size();
    return absl::OkStatus();
  }

  void Close() {
    rows.reset();
    source.reset();
  }

  absl::Status Blame(const absl::Status& status) const {
    if (status.ok()) return status;
    return {status.code(), absl::StrFormat("%s: %s", NameOfFile(path), status.message())};
  }

  std::string stem() const { return std::filesystem::path(path).stem(); }

  std::string path;
  int64_t rows_read = 0;
  bool reopens = false;
  std::optional<int64_t> size;
  std::unique_ptr<Source> source;
  std::unique_ptr<RowReader> rows;
};

absl::Status CheckAgreement(const PointFormat& first, const PointFormat& other) {
  if (other.dimension != first.dimension) {
    return absl::InvalidArgumentError(
        absl::StrFormat("its points have %d coordinates, but the others have %d", other.dimension,
                        first.dimension));
  }
  if (other.names == first.names) return absl::OkStatus();
  std::vector<std::string> sorted = first.names;
  std::ranges::sort(sorted);
  for (size_t i = 0; i < std::min(other.names.size(), first.names.size()); ++i) {
    const std::string& name = other.names[i];
    if (name != first.names[i] && std::ranges::binary_search(sorted, name)) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "its column %s is not where the first file has it: name the coordinates with --columns",
          internal::Quote(name)));
    }
  }
  return absl::OkStatus();
}

DataType CommonType(DataType a, DataType b) {
  if (a == b) return a;
  return StorageFor(a) == StorageFor(b) ? StorageFor(a) : DataType::kFloat64;
}

class FilesReader final : public RowReader {
 public:
  FilesReader(ReadOptions options, std::vector<ReadNote>& notes)
      : options_(std::move(options)), notes_(notes) {}

  absl::Status Start(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      File& file = files_.emplace_back(File{.path = path});
      VERNIER_RETURN_IF_ERROR(file.Blame(Survey(file)));
    }
    const auto has_text_name = [](const File& file) { return !ParseId(file.stem()); };
    format.text_ids = options_.id_from_name
                          ? options_.text_ids.value_or(std::ranges::any_of(files_, has_text_name))
                          : !options_.id_column.empty() && options_.text_ids.value_or(false);
    options_.text_ids = format.text_ids;
    return absl::OkStatus();
  }

  absl::StatusOr<PointBatch> Next() override {
    for (; current_ < files_.size(); ++current_) {
      File& file = files_[current_];
      absl::StatusOr<PointBatch> batch = Read(file);
      if (!batch.ok()) return file.Blame(batch.status());
      if (batch->points.rows() > 0) return batch;
      done_bytes_ += file.size.value_or(0);
      file.Close();
    }
    return PointBatch();
  }

  std::optional<double> progress() const override {
    if (current_ == files_.size()) return 1;
    if (!total_bytes_) return std::nullopt;
    const File& file = files_[current_];
    const double share = file.rows ? file.rows->progress().value_or(0) : 0;
    return (done_bytes_ + share * file.size.value_or(0)) / *total_bytes_;
  }

 private:
  absl::Status Survey(File& file) {
    VERNIER_RETURN_IF_ERROR(file.Open(options_));
    const PointFormat& own = file.rows->format;
    if (files_.size() == 1) format = own;
    VERNIER_RETURN_IF_ERROR(CheckAgreement(format, own));
    format.type = CommonType(format.type, own.type);
    if (!options_.transpose) options_.dimension = own.dimension;
    if (own.text_ids) options_.text_ids = true;
    total_bytes_ =
        total_bytes_ && file.size ? std::optional(*total_bytes_ + *file.size) : std::nullopt;
    CollectNotes(file);
    if (files_.size() > 1 && file.reopens) file.Close();
    return absl::OkStatus();
  }

  absl::StatusOr<PointBatch> Read(File& file) {
    if (!file.rows) {
      VERNIER_RETURN_IF_ERROR(file.Open(options_));
      VERNIER_RETURN_IF_ERROR(CheckAgreement(format, file.rows->format));  // It may have changed.
      file.rows->notes.clear();
    }
    VERNIER_ASSIGN_OR_RETURN(PointBatch batch, file.rows->Next());
    CollectNotes(file);
    if (options_.id_from_name) VERNIER_RETURN_IF_ERROR(NameAfter(file, batch));
    if (format.text_ids) {
      for (const int64_t id : batch.ids) batch.string_ids.push_back(std::to_string(id));
      batch.ids.clear();
    }
    return batch;
  }

  absl::Status NameAfter(File& file, PointBatch& batch) const {
    file.rows_read += batch.points.rows();
    if (file.rows_read != 1) {
      return absl::InvalidArgumentError(
          "--id-from-name needs one point in each file (--transpose makes one of a column)");
    }
    if (batch.points.rows() == 0) return absl::OkStatus();
    const std::string name = file.stem();
    if (format.text_ids) {
      if (!IsUtf8(name))
        return absl::InvalidArgumentError("its name is not UTF-8, as an id must be");
      batch.string_ids = {name};
    } else if (const std::optional<int64_t> id = ParseId(name)) {
      batch.ids = {*id};
    } else {
      return absl::InvalidArgumentError(NotAnIntegerId(name));
    }
    return absl::OkStatus();
  }

  void CollectNotes(const File& file) {
    for (std::string& text : std::exchange(file.rows->notes, {})) {
      notes_.push_back({.file = NameOfFile(file.path), .text = std::move(text)});
    }
  }

  ReadOptions options_;
  std::vector<ReadNote>& notes_;
  std::vector<File> files_;
  size_t current_ = 0;
  int64_t done_bytes_ = 0;
  std::optional<int64_t> total_bytes_ = 0;
};

}  // namespace

RowReaderOr OpenFiles(const std::vector<std::string>& paths, const ReadOptions& options,
                      std::vector<ReadNote>& notes) {
  auto reader = std::make_unique<FilesReader>(options, notes);
  VERNIER_RETURN_IF_ERROR(reader->Start(paths));
  return reader;
}

std::string NameOfFile(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace vernier::io
