#include "tests/end_to_end/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

namespace vernier::test {

std::string Sibling(const std::string& program) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(program);
}

Process::Process(std::vector<std::string> command) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  pipe_ = fdopen(ends[0], "r");

  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  if (posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ) != 0)
    pid_ = 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
}

Process::~Process() {
  Signal(SIGKILL);
  Wait();
  std::fclose(pipe_);
}

std::string Process::ReadAfter(const std::string& marker) {
  for (size_t line = output_.size(); ReadLine(); line = output_.size()) {
    const size_t found = output_.find(marker, line);
    if (found == std::string::npos) continue;
    const size_t rest = found + marker.size();
    return output_.substr(rest, output_.size() - rest - 1);
  }
  return "";
}

int64_t Process::PeakResidentBytes() const {
  std::ifstream status("/proc/" + std::to_string(pid_) + "/status");
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  int64_t kib = 0;
  status >> kib;
  return kib << 10;
}

void Process::Signal(int signal) const {
  if (started()) kill(pid_, signal);
}

void Process::ReadToEnd() {
  while (ReadLine()) {
  }
}

int Process::Wait() {
  ReadToEnd();
  int status = 0;
  if (!started() || waitpid(std::exchange(pid_, 0), &status, 0) < 0) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

bool Process::ReadLine() {
  for (int next = 0; (next = std::fgetc(pipe_)) != EOF;) {
    output_.push_back(static_cast<char>(next));
    if (next == '\n') return true;
  }
  return false;
}

}  // namespace vernier::test
