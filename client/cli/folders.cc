#include "client/cli/folders.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/cli/terminal.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtensions[] = {".npy", ".fvecs", ".bvecs", ".ivecs", ".ply", ".las",
                                            ".laz", ".csv",   ".tsv",   ".xyz",   ".txt"};

absl::StatusOr<std::vector<std::string>> FilesIn(const fs::path& folder,
                                                 const Arguments& arguments) {
  std::map<std::string, std::vector<std::string>> kinds;
  int64_t others = 0;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    const std::string extension = absl::AsciiStrToLower(entry.path().extension().string());
    if (!entry.is_directory() && std::ranges::count(kExtensions, extension) > 0) {
      kinds[extension].push_back(entry.path());
    } else {
      ++others;
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read " + folder.string());
  if (kinds.empty()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s has no %s file: name the files", folder.string(), internal::Join(kExtensions, ", ")));
  }
  auto& [extension, files] =
      *std::ranges::max_element(kinds, {}, [](const auto& kind) { return kind.second.size(); });
  if (kinds.size() > 1) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s has files of several kinds (%s): choose one, as in %s%s", folder.string(),
        internal::Join(kinds, ", ", [](const auto& kind) { return kind.first; }),
        (folder / "*").string(), extension));
  }
  std::ranges::sort(files, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  Note(arguments,
       absl::StrFormat("%s: took %d %s file%s, from %s to %s%s", folder.string(), files.size(),
                       extension, files.size() == 1 ? "" : "s",
                       fs::path(files.front()).filename().string(),
                       fs::path(files.back()).filename().string(),
                       others == 0 ? "" : absl::StrFormat("; left out %d other entries", others)));
  return std::move(files);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ExpandFolders(const Arguments& arguments) {
  std::vector<std::string> paths;
  for (const std::string& path : arguments.files) {
    std::vector files = {path};
    if (std::error_code error; path != "-" && fs::is_directory(path, error)) {
      VERNIER_ASSIGN_OR_RETURN(files, FilesIn(path, arguments));
    }
    paths.insert(paths.end(), files.begin(), files.end());
  }
  return paths;
}

}  // namespace vernier::cli
