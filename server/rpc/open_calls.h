// Bounds the number of calls, and how long each may wait for its client.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <mutex>
#include <stop_token>
#include <thread>

#include "absl/status/status.h"

namespace vernier::server {

// Thread-safe.
class OpenCalls {
  using Clock = std::chrono::steady_clock;

 public:
  // Counts as one open call while it lives.
  class Ticket {
   public:
    // `cancel` is called from another thread if the call stalls. It must not destroy the ticket.
    Ticket(OpenCalls& calls, std::function<void()> cancel);
    ~Ticket();

    // UNAVAILABLE if the call is one too many, and should end at once.
    absl::Status Admit() const;

    // Bracket each wait for the client.
    void StartWaiting() { stalls_at_ = Clock::now() + calls_.stall_timeout_; }
    void StopWaiting() { stalls_at_ = Clock::time_point::max(); }

   private:
    friend OpenCalls;

    OpenCalls& calls_;
    std::function<void()> cancel_;
    std::atomic<Clock::time_point> stalls_at_ = Clock::time_point::max();
    std::list<Ticket*>::iterator place_;
    bool admitted_;
  };

  OpenCalls(int max_calls, std::chrono::milliseconds stall_timeout);

  int size() const;

 private:
  void Watch(const std::stop_token& stop);

  const int max_calls_;
  const std::chrono::milliseconds stall_timeout_;
  mutable std::mutex mutex_;
  std::list<Ticket*> tickets_;
  std::jthread watchdog_;
};

}  // namespace vernier::server
