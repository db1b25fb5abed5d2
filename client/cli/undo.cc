#include "client/cli/undo.h"

#include <pthread.h>

#include <csignal>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace vernier::cli {
namespace {

struct Registry {
  std::mutex mutex;
  std::set<Undo*> armed;
};

// Never destroyed, as a signal may arrive while the process exits.
Registry& TheRegistry() {
  static auto* registry = new Registry;
  return *registry;
}

}  // namespace

Undo::~Undo() {
  const std::scoped_lock lock(TheRegistry().mutex);
  if (TheRegistry().armed.erase(this) > 0) action_();
}

void Undo::Arm(std::function<void()> action) {
  const std::scoped_lock lock(TheRegistry().mutex);
  action_ = std::move(action);
  TheRegistry().armed.insert(this);
}

void Undo::Dismiss() {
  const std::scoped_lock lock(TheRegistry().mutex);
  TheRegistry().armed.erase(this);
}

void UndoOnInterrupt() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);  // As under nohup.
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::thread([signals] {
    int signal = 0;
    sigwait(&signals, &signal);
    const std::scoped_lock lock(TheRegistry().mutex);
    for (Undo* undo : TheRegistry().armed) undo->action_();
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(signal);
  }).detach();
}

}  // namespace vernier::cli
