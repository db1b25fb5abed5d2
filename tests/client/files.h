// Files for tests of the readers and the command.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "client/points.h"
#include "gtest/gtest.h"

namespace vernier::test {

// A folder that is removed, with all in it, when this is destroyed.
class Scratch {
 public:
  Scratch() {
    std::string pattern = ::testing::TempDir() + "vernier-XXXXXX";
    EXPECT_NE(mkdtemp(pattern.data()), nullptr);
    path_ = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

  // Returns the file's path.
  std::string Write(std::string_view name, std::string_view contents) const {
    std::ofstream(path_ / name, std::ios::binary) << contents;
    return path_ / name;
  }

  std::string Read(std::string_view name) const {
    std::ifstream file(path_ / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::filesystem::path path_;
};

// The path of one of the public data files, or "" if VERNIER_TEST_DATA is not set.
inline std::string PublicFile(std::string_view name) {
  const char* folder = std::getenv("VERNIER_TEST_DATA");
  return folder == nullptr ? "" : std::filesystem::absolute(folder) / name;
}

template <typename T>
std::string BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// A version 1 .npy file, as NumPy writes it but for the padding. `shape` is like "(2, 3)".
inline std::string Npy(const std::string& descr, const std::string& shape, std::string_view values,
                       bool fortran_order = false) {
  const std::string header = "{'descr': '" + descr +
                             "', 'fortran_order': " + (fortran_order ? "True" : "False") +
                             ", 'shape': " + shape + ", }\n";
  std::string file("\x93NUMPY\1\0\0\0", 10);
  file[8] = static_cast<char>(header.size());
  return file.append(header).append(values);
}

using Rows = std::vector<std::vector<double>>;

inline Rows RowsOf(PointsView points) {
  Rows rows;
  for (int64_t row = 0; row < points.rows(); ++row) rows.push_back(ToFloat64(points.Slice(row, 1)));
  return rows;
}

}  // namespace vernier::test
