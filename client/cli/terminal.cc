#include "client/cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace vernier::cli {
namespace {

constexpr std::chrono::milliseconds kTick(100);
constexpr int kBarWidth = 24;

// Writes `text` over the line of progress, if there is one. Unless it ends in a line feed, it is
// the new one.
void Overwrite(const std::string& text) {
  static std::mutex mutex;
  static bool has_progress = false;
  const std::scoped_lock lock(mutex);
  const bool had_progress = std::exchange(has_progress, !text.empty() && !text.ends_with('\n'));
  std::fputs(((had_progress ? "\r\033[K" : "") + text).c_str(), stderr);
}

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char c : text) {
    printable +=
        absl::ascii_iscntrl(c) && c != '\n' ? absl::StrFormat("\\x%02x", c) : std::string{c};
  }
  return printable;
}

bool CanDraw(const Arguments& arguments) {
  const char* kind = std::getenv("TERM");
  const bool reads_keys =
      isatty(STDIN_FILENO) != 0 && (arguments.set == "-" || arguments.queries == "-" ||
                                    std::ranges::count(arguments.files, "-") > 0);
  return !arguments.quiet && isatty(STDERR_FILENO) != 0 && !reads_keys &&
         (kind == nullptr || std::string_view(kind) != "dumb");
}

int TerminalWidth() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void Say(std::string_view text) { Overwrite(Printable(text) + "\n"); }

void Note(const Arguments& arguments, std::string_view text) {
  if (!arguments.quiet) Say(text);
}

std::string ProgressLine(std::string_view label, std::optional<double> share, double seconds,
                         int width) {
  std::string line(label);
  const double done = std::clamp(share.value_or(0), 0.0, 1.0);
  if (share) {
    const auto filled = static_cast<size_t>(done * kBarWidth);
    absl::StrAppendFormat(&line, " [%s%s] %d%%", std::string(filled, '#'),
                          std::string(kBarWidth - filled, '-'), static_cast<int>(done * 100));
  }
  if (seconds >= 1) absl::StrAppendFormat(&line, "  %.0f s", seconds);
  if (seconds >= 1 && done >= 0.01 && done < 1) {
    absl::StrAppendFormat(&line, ", %.0f s left", seconds * (1 - done) / done);
  }
  return line.substr(0, width);
}

Progress::Progress(const Arguments& arguments) : enabled_(CanDraw(arguments)) {
  if (!enabled_) return;
  last_line_.Arm([this] { Hide(); });
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!pause_.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) Draw();
  });
}

void Progress::Show(std::string label, std::optional<double> share) {
  if (!enabled_) return;
  const std::scoped_lock lock(mutex_);
  const bool was_hidden = std::exchange(label_, std::move(label)).empty();
  share_ = share;
  if (!was_hidden) return;
  start_ = std::chrono::steady_clock::now();
  Draw();
}

void Progress::Hide() {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(label_, "").empty()) Overwrite("");
}

void Progress::Draw() {
  if (label_.empty() || tcgetpgrp(STDERR_FILENO) != getpgrp() || IsInterrupted()) return;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start_;
  // A line that wrapped could not be taken back.
  Overwrite(ProgressLine(label_, share_, time.count(), TerminalWidth() - 1));
}

}  // namespace vernier::cli
