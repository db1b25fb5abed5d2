// A secret in files, which may change while the server runs.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace vernier::server {

// Compares what the files hold, and not their times or inodes, so it follows a swapped link or a
// new mount as it does an edit. Messages name flags and never paths: somebody will put the secret
// itself where its path belongs.
class Secret {
 public:
  struct File {
    std::string flag;
    std::string path;
  };
  using Texts = std::vector<std::string>;  // One for each file.
  // Puts the texts to use, or says in a clause why not and changes nothing.
  using Apply = std::function<absl::Status(const Texts&)>;

  Secret(std::vector<File> files, Apply apply)
      : files_(std::move(files)), apply_(std::move(apply)) {}

  // Applies the files for the first time.
  absl::Status Load();

  // Applies them if they have changed and then stayed as they were at the last call, which passes
  // over most files that are half written. Logs the outcome, once for each change.
  void Refresh();

  // Whether the last change was refused, so that older texts are in use.
  bool stale() const { return stale_; }

 private:
  absl::StatusOr<Texts> Read() const;
  absl::Status Try();
  std::string Flags() const;

  std::vector<File> files_;
  Apply apply_;
  absl::StatusOr<Texts> seen_;
  bool pending_ = false;  // `seen_` has not been tried.
  bool stale_ = false;
};

}  // namespace vernier::server
