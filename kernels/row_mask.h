// A choice among a segment's rows, on the host: the live ones, those with a label, a filter's.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace vernier::kernels {

// Row r is bit r % 32 of word r / 32. The bits past the last row are clear.
class RowMask {
 public:
  RowMask() = default;
  RowMask(int64_t rows, bool value);
  // Cuts `words` to the rows, or pads them with zeros.
  RowMask(int64_t rows, std::vector<uint32_t> words);

  int64_t rows() const { return rows_; }
  std::span<const uint32_t> words() const { return words_; }
  int64_t Count() const;

  bool Test(int64_t row) const { return (words_[row / 32] >> (row % 32) & 1U) != 0; }
  void Set(int64_t row) { words_[row / 32] |= 1U << (row % 32); }
  void Clear(int64_t row) { words_[row / 32] &= ~(1U << (row % 32)); }

  // `other` has as many rows.
  RowMask& operator&=(const RowMask& other);
  RowMask& operator|=(const RowMask& other);
  RowMask& operator-=(const RowMask& other);
  friend bool operator==(const RowMask&, const RowMask&) = default;

  // Calls visit(row) for each chosen row, in order.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (int64_t word = 0; word < std::ssize(words_); ++word) {
      for (uint32_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        visit(32 * word + std::countr_zero(bits));
      }
    }
  }

 private:
  int64_t rows_ = 0;
  std::vector<uint32_t> words_;
};

}  // namespace vernier::kernels
