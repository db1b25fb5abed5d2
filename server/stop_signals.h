// SIGTERM and SIGINT.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace vernier::server {

// Takes the two signals on a thread of its own. Threads inherit the mask that this needs, so make
// it before any other starts.
class StopSignals {
 public:
  // `too_early` gets a signal that comes before Hold is called, and must end the process.
  explicit StopSignals(std::function<void(int signal)> too_early);
  ~StopSignals();

  // From now on, signals are kept for the two calls below.
  void Hold();
  // Returns the first signal.
  int Wait();
  // Returns after a second signal, or after `limit`.
  void WaitForAnother(std::chrono::milliseconds limit);

 private:
  void Take(int signal);

  const std::function<void(int)> too_early_;
  std::mutex mutex_;
  std::condition_variable came_;
  bool held_ = false;
  int first_ = 0;
  int count_ = 0;
  std::jthread taker_;
};

}  // namespace vernier::server
