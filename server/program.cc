#include "server/program.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "kernels/engine.h"
#include "server/address.h"
#include "server/flags.h"
#include "server/host.h"
#include "server/options.h"
#include "server/server.h"
#include "server/status_macros.h"
#include "server/stop_signals.h"
#include "server/telemetry/log.h"
#include "server/telemetry/monitor.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

using kernels::Backend;

// After the grace period, how long a launch or a load that is running gets to finish.
constexpr std::chrono::seconds kLastWait(10);
// The same after the device has failed, when a call may never return.
constexpr std::chrono::seconds kLastWaitAfterFailure(1);

struct Device {
  Backend backend;
  std::unique_ptr<kernels::Engine> engine;
};

absl::StatusOr<Device> Open(Backend backend, const kernels::EngineOptions& options) {
  VERNIER_ASSIGN_OR_RETURN(auto engine, kernels::Engine::Create({.backend = backend}, options));
  spdlog::info("Computing on {}, with {} MB", engine->Describe(), engine->memory().limit >> 20);
  return Device{backend, std::move(engine)};
}

absl::StatusOr<Device> Choose(const std::string& backend, const kernels::EngineOptions& options) {
  if (backend == "cpu") return Open(Backend::kCpu, options);
  absl::StatusOr<Device> gpu = Open(Backend::kCuda, options);
  if (gpu.ok() || backend == "cuda" || absl::IsInvalidArgument(gpu.status())) return gpu;
  spdlog::log(absl::IsNotFound(gpu.status()) ? spdlog::level::info : spdlog::level::warn,
              "Not using a GPU: {}", std::string(gpu.status().message()));
  return Open(Backend::kCpu, options);
}

void ExitAfter(std::chrono::milliseconds delay) {
  std::thread([delay] {
    std::this_thread::sleep_for(delay);
    spdlog::critical("The device is still busy; exiting without it");
    std::_Exit(EXIT_FAILURE);
  }).detach();
}

const char* NameOf(int signal) { return signal == SIGTERM ? "SIGTERM" : "SIGINT"; }

// Returns when it is time to stop.
void AwaitSignalAndDrain(StopSignals& signals, Server& server, std::chrono::milliseconds delay) {
  const int signal = signals.Wait();
  if (!server.ready()) return;  // The device has failed.
  server.Drain();
  spdlog::info("Stopping on {}", NameOf(signal));
  if (signal == SIGTERM) signals.WaitForAnother(delay);
}

absl::Status Serve(Flags flags) {
  std::atomic<bool> failed = false;
  // Loading can take minutes and cannot be interrupted, but the files are safe at every moment.
  StopSignals signals([&failed](int signal) {
    if (!failed) spdlog::info("Stopping on {}, before the sets have loaded", NameOf(signal));
    std::_Exit(failed ? EXIT_FAILURE : EXIT_SUCCESS);
  });
  AllowAllDescriptors();
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes then fails a write as a full disk does.
  std::signal(SIGPIPE, SIG_IGN);
  Options& options = flags.options;
  if (options.data_directory.empty()) {
    return absl::InvalidArgumentError("There is no home to keep the sets in; give --data-dir.");
  }
  Monitor monitor(VERNIER_VERSION);
  if (!flags.http_listen.empty()) VERNIER_RETURN_IF_ERROR(monitor.Listen(flags.http_listen));

  flags.engine.on_failure = [&failed](const absl::Status& failure) {
    failed = true;
    spdlog::critical("{}", std::string(failure.message()));
    ExitAfter(kLastWaitAfterFailure);
    kill(getpid(), SIGTERM);
  };
  VERNIER_ASSIGN_OR_RETURN(const Device device, Choose(flags.backend, flags.engine));
  options.slices = SliceOptions::For(device.backend);
  spdlog::info("{} the sets in {}", options.follow ? "Following" : "Keeping",
               options.data_directory);
  VERNIER_ASSIGN_OR_RETURN(auto server,
                           Server::Start(*device.engine, options, storage::FileSystem::Posix()));
  signals.Hold();
  monitor.Watch(server.get());
  spdlog::info("Listening on {}", WithPort(options.listen, server->port()));

  AwaitSignalAndDrain(signals, *server, flags.drain_delay);
  ExitAfter(options.grace + kLastWait);
  monitor.Watch(nullptr);
  server.reset();
  spdlog::info("Stopped");
  return device.engine->health();
}

}  // namespace

int RunProgram(int argc, char** argv, kernels::EngineOptions engine) try {
  Flags flags = {.engine = std::move(engine)};
  if (const std::optional<int> status = ParseFlags(argc, argv, flags)) return *status;
  StartLog(flags.log);

  const absl::Status status = Serve(flags);
  if (!status.ok()) spdlog::critical("{}", std::string(status.message()));
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  spdlog::critical("{}", error.what());
  return EXIT_FAILURE;
}

}  // namespace vernier::server
