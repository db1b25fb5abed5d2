#include "server/stop_signals.h"

#include <pthread.h>

#include <csignal>
#include <stop_token>
#include <utility>

namespace vernier::server {

StopSignals::StopSignals(std::function<void(int)> too_early) : too_early_(std::move(too_early)) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  taker_ = std::jthread([this, signals](const std::stop_token& stop) {
    for (int signal = 0; sigwait(&signals, &signal) == 0 && !stop.stop_requested();) Take(signal);
  });
}

StopSignals::~StopSignals() {
  taker_.request_stop();
  pthread_kill(taker_.native_handle(), SIGINT);
}

void StopSignals::Hold() {
  const std::scoped_lock lock(mutex_);
  held_ = true;
}

int StopSignals::Wait() {
  std::unique_lock lock(mutex_);
  came_.wait(lock, [this] { return count_ > 0; });
  return first_;
}

void StopSignals::WaitForAnother(std::chrono::milliseconds limit) {
  std::unique_lock lock(mutex_);
  came_.wait_for(lock, limit, [this] { return count_ > 1; });
}

void StopSignals::Take(int signal) {
  const std::scoped_lock lock(mutex_);
  if (!held_) too_early_(signal);
  if (count_++ == 0) first_ = signal;
  came_.notify_all();
}

}  // namespace vernier::server
