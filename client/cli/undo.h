// Removes what a command has half made, however the command ends.
#pragma once

#include <functional>

namespace vernier::cli {

// Runs an action once: when it is destroyed or the process is interrupted, unless it is dismissed.
class Undo {
 public:
  Undo() = default;
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo();

  void Arm(std::function<void()> action);
  void Dismiss();

 private:
  friend void UndoOnInterrupt();

  std::function<void()> action_;
};

// Makes SIGINT, SIGTERM and SIGHUP run every armed Undo before they end the process. Call before
// starting any thread.
void UndoOnInterrupt();

}  // namespace vernier::cli
