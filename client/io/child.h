// Runs code that may crash in a process of its own.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/io/source.h"

namespace vernier::io {

class Child {
 public:
  // Forks, and runs `body` with `input` as its standard input and no other file of this process.
  // Other threads are not there, so it may take no lock but the C library's.
  static absl::StatusOr<std::shared_ptr<Child>> Start(int input, const std::function<void()>& body);

  Child() = default;
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();  // Ends the process.

  Source& output() { return *output_; }

  // The first line of its standard error, once its output has ended.
  std::string Complaint();

 private:
  pid_t id_ = -1;
  std::unique_ptr<Source> output_;
  std::unique_ptr<Source> errors_;
};

}  // namespace vernier::io
