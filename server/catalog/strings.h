// Many short strings, without an allocation for each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vernier::server {

inline constexpr size_t kMaxStringIdBytes = 256;
inline constexpr size_t kMaxLabelBytes = 256;
inline constexpr size_t kMaxLabelsPerPoint = 256;

// A column of strings, in which every row past the end is empty.
class Strings {
 public:
  int64_t size() const { return std::ssize(ends_); }
  int64_t text_bytes() const { return std::ssize(text_); }
  int64_t bytes() const { return static_cast<int64_t>(text_.capacity() + ends_.capacity() * 8); }

  std::string_view operator[](int64_t row) const {
    if (row >= size()) return {};
    const size_t begin = row == 0 ? 0 : ends_[row - 1];
    return std::string_view(text_).substr(begin, ends_[row] - begin);
  }

  // Makes room for that many rows and bytes in all.
  void Reserve(int64_t rows, int64_t text_bytes) {
    ends_.reserve(rows);
    text_.reserve(text_bytes);
  }

  // Rows are set in increasing order.
  void Set(int64_t row, std::string_view text) {
    if (text.empty()) return;
    ends_.resize(row, text_.size());
    text_ += text;
    ends_.push_back(text_.size());
  }

 private:
  std::string text_;
  std::vector<size_t> ends_;
};

// The labels of a point as one string: in byte order, each as its size less 1 and then its text.
inline std::string JoinLabels(std::vector<std::string_view> labels) {
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  std::string joined;
  for (const std::string_view label : labels) {
    joined += static_cast<char>(label.size() - 1);
    joined += label;
  }
  return joined;
}

// Calls `visit` with each of those labels. False if the last is cut short.
template <typename Visit>
bool ForEachLabel(std::string_view joined, const Visit& visit) {
  while (!joined.empty()) {
    const size_t size = static_cast<unsigned char>(joined.front()) + 1;
    if (size >= joined.size()) return false;
    visit(joined.substr(1, size));
    joined.remove_prefix(1 + size);
  }
  return true;
}

}  // namespace vernier::server
