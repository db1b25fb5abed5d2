#include "client/cli/output.h"

#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/cli/csv.h"
#include "client/cli/json.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/npy.h"

namespace vernier::cli {
namespace {

// CSV under one of these names would mislead whatever opened it.
constexpr std::string_view kForeignExtensions[] = {".xlsx", ".xls",   ".ods",   ".tsv",  ".parquet",
                                                   ".npz",  ".h5",    ".gz",    ".las",  ".laz",
                                                   ".ply",  ".fvecs", ".ivecs", ".bvecs"};

// A spreadsheet shows a longer integer as 1.23457E+11, and saves it so.
constexpr int64_t kLongestPlainNumber = 99'999'999'999;

constexpr char kDigitsWarning[] =
    "would lose digits in a spreadsheet; --spreadsheet keeps them as text";

std::string ColumnNames(const Output::Field& field) {
  if (field.length == 0) return std::string(field.name);
  std::string names;
  for (int64_t i = 1; i <= field.length; ++i) {
    absl::StrAppendFormat(&names, "%s%s%d", i > 1 ? "," : "", field.name, i);
  }
  return names;
}

}  // namespace

absl::Status Output::Open() {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(arguments_.output).extension().string());
  if (arguments_.json || extension == ".json") format_ = Format::kJson;
  if (extension == ".jsonl" || extension == ".ndjson") format_ = Format::kJsonLines;
  if (extension == ".npy") format_ = Format::kNpy;
  if (std::ranges::count(kForeignExtensions, extension) > 0) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "-o writes no %s files: name a .csv (with --spreadsheet, for one), .json, .jsonl or .npy",
        extension));
  }
  if ((arguments_.json && (is_npy() || extension == ".csv")) ||
      (arguments_.text_style == TextStyle::kSpreadsheet && format_ != Format::kCsv)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s does not go with a %s file: leave it out, or name another",
                        arguments_.json ? "--json" : "--spreadsheet", extension));
  }
  return file_.Open(arguments_.output);
}

void Output::StartRecords(std::span<const Field> fields) {
  for (const Field& field : fields) {
    std::string opening = runs_.empty() ? "" : ",";
    if (is_json()) {
      opening = absl::StrFormat("%s%s\"%s\":%s", row_end_, runs_.empty() ? "{" : ",", field.name,
                                field.length > 0 ? "[" : "");
      row_end_.assign(field.length > 0 ? 1 : 0, ']');
    }
    runs_.push_back({opening, std::max<int64_t>(field.length, 1)});
  }
  if (is_json()) row_end_ += "}";
  const auto describe = [](const Field& field) {
    return absl::StrFormat("('%s', '%s')", field.name, field.type);
  };
  Start(absl::StrFormat("[%s]", internal::Join(fields, ", ", describe)),
        internal::Join(fields, ",", ColumnNames) + "\n");
}

void Output::StartMatrix(std::string_view type, int64_t rows, int64_t columns) {
  runs_ = {{is_json() ? "[" : "", columns}};
  row_end_.assign(is_json() ? 1 : 0, ']');
  shape_ = {rows, columns};
  Start(absl::StrFormat("'%s'", type), "");
}

void Output::Start(std::string descr, std::string_view csv_header) {
  descr_ = std::move(descr);
  if (format_ == Format::kCsv || format_ == Format::kJsonLines) row_end_ += "\n";
  if (format_ == Format::kNpy) file_.Write(io::NpyHeader(descr_, shape_));
  if (format_ == Format::kJson) file_.Write("[");
  if (format_ != Format::kCsv) return;
  // Without a byte-order mark, Excel takes UTF-8 for the local code page.
  if (arguments_.text_style == TextStyle::kSpreadsheet) file_.Write(kByteOrderMark);
  file_.Write(csv_header);
}

void Output::StartRun() {
  if (!std::exchange(has_values_, true) && !file_.is_regular()) progress_.Hide();
  if (next_run_ == 0 && format_ == Format::kJson) file_.Write(rows_ == 0 ? "\n" : ",\n");
  const Run& run = runs_[next_run_++];
  if (!is_npy()) file_.Write(run.opening);
  left_ = run.length;
}

void Output::EndRow() {
  file_.Write(row_end_);
  next_run_ = 0;
  ++rows_;
}

void Output::PutSpelt(std::string_view value) {
  BeforeValue();
  file_.Write(value);
  AfterValue();
}

void Output::PutText(std::string_view text) {
  if (is_json()) {
    PutSpelt(JsonString(text));
    return;
  }
  if (is_npy()) {
    std::string padded(text);
    padded.resize(kTextBytes);
    PutSpelt(padded);
    return;
  }
  if (arguments_.text_style == TextStyle::kGuarded) {
    if (LooksLikeFormula(text)) {
      WarnOnce(warned_of_formula_, text,
               "get a ' in front, so that no spreadsheet runs them; --verbatim leaves it off");
    } else if (file_.is_regular() && LosesDigits(text)) {
      WarnOnce(warned_of_digits_, text, kDigitsWarning);
    }
  }
  PutSpelt(CsvCell(text, arguments_.text_style));
}

void Output::PutTexts(std::span<const std::string> texts, std::string_view separator) {
  if (is_json()) {
    PutSpelt(absl::StrFormat("[%s]", internal::Join(texts, ",", JsonString)));
  } else {
    PutText(internal::Join(texts, separator));
  }
}

void Output::PutId(int64_t number, std::string_view text) {
  if (!text.empty()) {
    PutText(text);
    return;
  }
  const bool is_long = number > kLongestPlainNumber || number < -kLongestPlainNumber;
  if (is_long && format_ == Format::kCsv) {
    if (arguments_.text_style == TextStyle::kSpreadsheet) {
      PutText(std::to_string(number));
      return;
    }
    if (arguments_.text_style == TextStyle::kGuarded && file_.is_regular() && !warned_of_digits_) {
      WarnOnce(warned_of_digits_, std::to_string(number), kDigitsWarning);
    }
  }
  Put(number);
}

void Output::WarnOnce(bool& warned, std::string_view text, const char* warning) {
  if (std::exchange(warned, true)) return;
  Note(arguments_, absl::StrFormat("%s and cells like it %s", internal::Quote(text), warning));
}

void Output::ShowProgress(std::optional<double> share) {
  if (!has_values_ || file_.is_regular()) progress_.Show("answering", share);
}

absl::Status Output::Finish() {
  progress_.Hide();
  if (format_ == Format::kJson) file_.Write(rows_ == 0 ? "]\n" : "\n]\n");
  if (is_npy() && shape_.size() == 1) file_.RewriteStart(io::NpyHeader(descr_, {&rows_, 1}));
  return file_.Finish();
}

}  // namespace vernier::cli
