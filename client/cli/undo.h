// Removes what a command has half made, however the command ends.
#pragma once

#include <functional>

#include "absl/status/status.h"

namespace vernier::cli {

// Runs an action once: when it is destroyed or the process is interrupted, unless it is dismissed.
class Undo {
 public:
  Undo() = default;
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo();

  void Arm(std::function<void()> action);

  // Arms it if `make` succeeds. An interrupt waits a few seconds for that, so as to undo it.
  absl::Status Make(const std::function<absl::Status()>& make, std::function<void()> action);

  void Dismiss();

 private:
  friend void UndoOnInterrupt();

  std::function<void()> action_;
};

// Makes SIGINT, SIGTERM and SIGHUP run every armed Undo before they end the process. Call before
// starting any thread.
void UndoOnInterrupt();

// Whether one of those has come, and the process is about to end.
bool IsInterrupted();

// Never returns if so. Call it before acting on the end of an input: Ctrl-C also ends the program
// that feeds a pipe, and what that had written by then would look whole.
void HaltIfInterrupted();

}  // namespace vernier::cli
