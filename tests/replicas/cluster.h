// A writer and two readers, as processes on loopback that share a temporary directory.
#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "tests/client/files.h"
#include "tests/end_to_end/process.h"

namespace vernier::test {

class Cluster {
 public:
  // The readers start first, before the directory exists. Throws if a server does not start.
  explicit Cluster(const std::string& backend = "cpu");

  std::filesystem::path directory() const { return folder_.path() / "data"; }
  const std::string& writer() const { return writer_; }
  const std::vector<std::string>& readers() const { return readers_; }

  void KillReader(int index) { members_[index].Kill(); }

 private:
  struct Member {
    explicit Member(std::vector<std::string> command);
    ~Member() { Kill(); }
    void Kill();

    Process process;
    std::string address;
    std::thread log_reader;  // Or the server would stop when its pipe was full.
  };

  std::string Start(const std::string& backend, const std::string& directory_flag);

  Scratch folder_;
  std::deque<Member> members_;
  std::vector<std::string> readers_;
  std::string writer_;
};

}  // namespace vernier::test
