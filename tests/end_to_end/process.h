// Runs another program.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace vernier::test {

// The path of a program that was built beside the running test.
std::string Sibling(const std::string& program);

// A child, with its standard output and error in one pipe. It is killed if it outlives this.
class Process {
 public:
  // Looks for command[0] in PATH. If it is not there, `started` is false.
  explicit Process(std::vector<std::string> command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  bool started() const { return pid_ > 0; }
  const std::string& output() const { return output_; }  // As far as it has been read.

  // Reads up to a line with `marker`, and returns the rest of that line. Empty if none comes.
  std::string ReadAfter(const std::string& marker);
  int64_t PeakResidentBytes() const;  // 0 once it has ended.
  void Signal(int signal) const;
  void ReadToEnd();
  // Reads to the end, and returns the exit status, or -1 if a signal ended the child.
  int Wait();

 private:
  bool ReadLine();

  pid_t pid_ = 0;
  std::FILE* pipe_ = nullptr;
  std::string output_;
};

}  // namespace vernier::test
