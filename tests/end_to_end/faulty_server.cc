// vernier-server, on a device that fails for good after SIGUSR1, and hangs after SIGUSR2.
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "kernels/device.h"
#include "server/program.h"

namespace {

// The signals are blocked and stay pending, so each holds from the moment that it is sent.
void Misbehave() {
  sigset_t pending;
  sigpending(&pending);
  if (sigismember(&pending, SIGUSR1) == 1) throw vernier::kernels::DeviceError("injected");
  while (sigismember(&pending, SIGUSR2) == 1) pause();
}

}  // namespace

int main(int argc, char** argv) {
  sigset_t faults;
  sigemptyset(&faults);
  sigaddset(&faults, SIGUSR1);
  sigaddset(&faults, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &faults, nullptr);
  return vernier::server::RunProgram(argc, argv,
                                     {.hang_limit = std::chrono::seconds(3), .on_wait = Misbehave});
}
