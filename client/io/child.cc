#include "client/io/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "absl/status/status.h"
#include "client/internal/status_macros.h"

namespace vernier::io {
namespace {

// Returns the end to write to.
absl::StatusOr<std::unique_ptr<Source>> MakePipe(std::unique_ptr<Source>& reader, int flags) {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC | flags) != 0) {
    return absl::ErrnoToStatus(errno, "cannot make a pipe");
  }
  reader = std::make_unique<Source>(ends[0]);
  return std::make_unique<Source>(ends[1]);
}

// Neither returns nor throws into the parent's code, of which the child has a copy.
[[noreturn]] void Run(std::array<int, 3> files, const std::function<void()>& body) noexcept {
  // An interrupt is the parent's to handle, and its other handlers are not for the child.
  for (int number = 1; number < NSIG; ++number) {
    std::signal(number, number == SIGINT ? SIG_IGN : SIG_DFL);
  }
  for (int& file : files) file = fcntl(file, F_DUPFD, files.size());
  for (int standard = 0; const int file : files) dup2(file, standard++);
  closefrom(files.size());
  body();
  _exit(0);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Child>> Child::Start(int input, const std::function<void()>& body) {
  auto child = std::make_shared<Child>();
  VERNIER_ASSIGN_OR_RETURN(const auto output, MakePipe(child->output_, 0));
  // Nothing reads the errors until the end, so writing them must not wait.
  VERNIER_ASSIGN_OR_RETURN(const auto errors, MakePipe(child->errors_, O_NONBLOCK));
  child->id_ = fork();
  if (child->id_ < 0) return absl::ErrnoToStatus(errno, "cannot start a process");
  if (child->id_ == 0) Run({input, output->descriptor(), errors->descriptor()}, body);
  return child;
}

Child::~Child() {
  if (id_ < 0 || waitpid(id_, nullptr, WNOHANG) != 0) return;
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

std::string Child::Complaint() {
  std::array<char, 256> text = {};
  const ssize_t count = read(errors_->descriptor(), text.data(), text.size());
  const std::string_view all(text.data(), count < 0 ? 0 : count);
  return std::string(all.substr(0, all.find('\n')));
}

}  // namespace vernier::io
