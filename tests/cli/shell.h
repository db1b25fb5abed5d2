// Runs the `vernier` command as a user would.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "tests/client/files.h"
#include "tests/end_to_end/test_server.h"
#include "tests/support/backends.h"

namespace vernier::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// Gives each test a server and a working folder. `vernier` is the one beside this executable.
class ShellTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped() && !HasFatalFailure()) server_.emplace(GetParam());
  }

  const Scratch& folder() const { return folder_; }

  Outcome Run(const std::string& script) const {
    const std::string programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const std::string path = streams_.Write(
        "script", "export PATH='" + programs + "':$PATH VERNIER_SERVER=" + server_->address() +
                      "\ncd '" + folder_.path().string() + "'\n" + script + "\n");
    const std::string command =
        "bash '" + path + "' </dev/null >'" + path + ".out' 2>'" + path + ".err'";
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), streams_.Read("script.out"), streams_.Read("script.err")};
  }

  // The standard output of a script that must succeed.
  std::string Out(const std::string& script) const {
    const Outcome outcome = Run(script);
    EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome.err;
    return outcome.out;
  }

  // The standard error of a script that must fail with `status`, and print no result.
  std::string Err(const std::string& script, int status = 1) const {
    const Outcome outcome = Run(script);
    EXPECT_EQ(outcome.status, status) << script << "\n" << outcome.err;
    EXPECT_EQ(outcome.out, "") << script;
    return outcome.err;
  }

 private:
  std::optional<TestServer> server_;
  Scratch folder_;
  Scratch streams_;
};

}  // namespace vernier::test
