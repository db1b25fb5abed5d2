// Writes a table of results as CSV, JSON or a .npy array.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/arguments.h"
#include "client/cli/output_file.h"
#include "client/cli/terminal.h"
#include "client/ids.h"

namespace vernier::cli {

// Takes the values one by one, row after row. Numbers get the fewest digits that read back exactly.
class Output {
 public:
  struct Field {
    std::string_view name;
    std::string_view type;  // NumPy's: "<i8", "<f8".
    // If not 0, it is this many values: the columns name1, name2, ... or in JSON, an array.
    int64_t length = 0;
  };

  // A string id takes as many bytes of an array as the longest could.
  static constexpr std::string_view kTextType = "|S256";

  explicit Output(const Arguments& arguments) : arguments_(arguments), progress_(arguments) {}

  // Opens -o, whose extension or the flags choose the format.
  absl::Status Open();

  bool is_npy() const { return format_ == Format::kNpy; }

  // Call one of these before any value. Records have a CSV header, or make a structured array.
  void StartRecords(std::span<const Field> fields);
  void StartMatrix(std::string_view type, int64_t rows, int64_t columns);

  // Each of these writes the next value, which is of the type that was declared for it.

  template <typename T>
  void Put(T value) {
    if (std::isinf(value) && is_json()) return PutSpelt(value > 0 ? "\"inf\"" : "\"-inf\"");
    BeforeValue();
    file_.WriteInPlace(kMaxValueBytes, [&](char* next) {
      if (!is_npy()) return std::to_chars(next, next + kMaxValueBytes, value).ptr;
      std::memcpy(next, &value, sizeof(value));
      return next + sizeof(value);
    });
    AfterValue();
  }

  void PutText(std::string_view text);
  void PutTexts(std::span<const std::string> texts, std::string_view separator);  // As one value.
  void PutNothing() { PutSpelt(is_json() ? "null" : ""); }

  // An id of either kind: `text`, unless that is empty.
  void PutId(int64_t number, std::string_view text);
  void PutId(IdsView ids, size_t index) {
    ids.string_ids.empty() ? PutId(ids.ids[index], "") : PutText(ids.string_ids[index]);
  }

  // Shows how much of the answer has come. Results that may reach the terminal take its place.
  void ShowProgress(std::optional<double> share);

  const absl::Status& status() const { return file_.status(); }

  absl::Status Finish();

 private:
  enum class Format : uint8_t { kCsv, kJson, kJsonLines, kNpy };

  // Values with commas between them, and what precedes the first.
  struct Run {
    std::string opening;
    int64_t length = 1;
  };

  static constexpr size_t kMaxValueBytes = 32;
  static constexpr size_t kTextBytes = 256;  // Of kTextType.

  bool is_json() const { return format_ == Format::kJson || format_ == Format::kJsonLines; }

  void BeforeValue() {
    if (left_ == 0) {
      StartRun();
    } else if (!is_npy()) {
      file_.WriteInPlace(1, [](char* next) { return std::fill_n(next, 1, ','); });
    }
  }
  void AfterValue() {
    if (--left_ == 0 && next_run_ == runs_.size()) EndRow();
  }
  void StartRun();
  void EndRow();
  void PutSpelt(std::string_view value);
  void Start(std::string descr, std::string_view csv_header);
  void WarnOnce(bool& warned, std::string_view text, const char* warning);

  const Arguments& arguments_;
  Format format_ = Format::kCsv;
  OutputFile file_;
  Progress progress_;

  std::string descr_;
  std::vector<int64_t> shape_ = {0};
  std::vector<Run> runs_;  // Of a row.
  std::string row_end_;
  size_t next_run_ = 0;
  int64_t left_ = 0;  // Values of the current run.
  int64_t rows_ = 0;
  bool has_values_ = false;
  bool warned_of_formula_ = false;
  bool warned_of_digits_ = false;
};

}  // namespace vernier::cli
