#include "client/cli/undo.h"

#include <poll.h>
#include <pthread.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace vernier::cli {
namespace {

constexpr std::chrono::seconds kPatience(3);

struct Registry {
  std::timed_mutex making;
  std::mutex mutex;  // Guards `armed`.
  std::set<Undo*> armed;
  int signals = -1;  // Readable once one has come. Nothing reads it, so the signal stays pending.
};

// Never destroyed, as a signal may arrive while the process exits.
Registry& TheRegistry() {
  static auto* registry = new Registry;
  return *registry;
}

bool AwaitSignal(int milliseconds) {
  pollfd signals = {.fd = TheRegistry().signals, .events = POLLIN};
  return poll(&signals, 1, milliseconds) > 0;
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

absl::Status Undo::Make(const std::function<absl::Status()>& make, std::function<void()> action) {
  const std::scoped_lock lock(TheRegistry().making);
  absl::Status made = make();
  if (made.ok()) Arm(std::move(action));
  return made;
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
  TheRegistry().signals = signalfd(-1, &signals, SFD_CLOEXEC);
  if (TheRegistry().signals < 0) return;
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::thread([signals] {
    while (!AwaitSignal(-1)) continue;
    const std::unique_lock made(TheRegistry().making, std::chrono::system_clock::now() + kPatience);
    const std::scoped_lock lock(TheRegistry().mutex);
    for (Undo* undo : TheRegistry().armed) undo->action_();
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);  // The pending signal ends the process.
  }).detach();
}

bool IsInterrupted() { return AwaitSignal(0); }

void HaltIfInterrupted() {
  while (IsInterrupted()) pause();
}

}  // namespace vernier::cli
