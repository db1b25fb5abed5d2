// What the command says on standard error: notes, and on a terminal, its progress.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "client/cli/arguments.h"
#include "client/cli/undo.h"

namespace vernier::cli {

// Writes a line, with any control character in it spelt out, since it may hold users' text.
void Say(std::string_view text);

// The same, unless the user asked for quiet.
void Note(const Arguments& arguments, std::string_view text);

// Such as "loading [####------] 40%  3 s, 5 s left", in at most `width` bytes. Without a `share` it
// has no bar.
std::string ProgressLine(std::string_view label, std::optional<double> share, double seconds,
                         int width);

// Keeps a line of progress below the notes, from the first Show until it is hidden or destroyed. It
// does nothing unless standard error is the terminal of a job in the foreground. Thread-safe.
class Progress {
 public:
  explicit Progress(const Arguments& arguments);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // `share` is from 0 to 1, if it is known.
  void Show(std::string label, std::optional<double> share = std::nullopt);
  void Hide();

 private:
  void Draw();  // With `mutex_` held.

  const bool enabled_;
  std::mutex mutex_;
  std::string label_;  // Empty while it is hidden.
  std::optional<double> share_;
  std::chrono::steady_clock::time_point start_;
  std::condition_variable_any pause_;
  Undo last_line_;
  std::jthread ticker_;  // So that the seconds count while a call says nothing.
};

}  // namespace vernier::cli
