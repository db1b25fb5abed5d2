// vernier-server: serves until SIGTERM or SIGINT.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <thread>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"
#include "kernels/engine.h"
#include "server/options.h"
#include "server/server.h"
#include "server/status_macros.h"
#include "spdlog/sinks/stdout_color_sinks.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

using kernels::Backend;

// After the grace period, how long a launch or a load that is running gets to finish.
constexpr std::chrono::seconds kLastWait(10);

struct Flags {
  Options options;
  std::string backend = "auto";
};

void AddSeconds(CLI::App& app, const std::string& flag, const std::string& variable,
                std::chrono::milliseconds& value, const std::string& help) {
  using Seconds = std::chrono::duration<double>;
  const auto assign = [&value](double seconds) {
    value = std::chrono::round<std::chrono::milliseconds>(Seconds(seconds));
  };
  app.add_option_function<double>(flag, assign, help)
      ->envname(variable)
      ->option_text(fmt::format("SECONDS={}", Seconds(value).count()))
      ->check(CLI::Range(0.01, 1e6));
}

void AddFlags(CLI::App& app, Flags& flags) {
  Options& options = flags.options;
  options.staging_memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;

  app.set_version_flag("--version", VERNIER_VERSION);
  app.add_option("--listen", options.listen, "Where to serve; port 0 picks a free one")
      ->envname("VERNIER_LISTEN")
      ->option_text("HOST:PORT=" + options.listen);
  app.add_option("--backend", flags.backend, "Where to compute; auto prefers the GPU")
      ->envname("VERNIER_BACKEND")
      ->option_text("auto|cuda|cpu")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  app.add_option("--staging-memory", options.staging_memory,
                 "Host memory for open requests, such as 8GB; by default, half")
      ->envname("VERNIER_STAGING_MEMORY")
      ->option_text("SIZE")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false));
  app.add_option("--queue-memory", options.queue.memory,
                 "Host memory for queries that wait for the device; more are refused")
      ->envname("VERNIER_QUEUE_MEMORY")
      ->option_text(fmt::format("SIZE={}MB", options.queue.memory >> 20))
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false));
  AddSeconds(app, "--queue-wait", "VERNIER_QUEUE_WAIT", options.queue.wait,
             "Under overload, refuse a caller whose queries have waited this long");
  app.add_option("--threads", options.threads, "Threads for the network, and as many for replies")
      ->envname("VERNIER_THREADS")
      ->option_text(fmt::format("N={}", options.threads))
      ->check(CLI::Range(3, 256));
  app.add_option("--max-calls", options.max_calls, "How many streaming calls may be open at once")
      ->envname("VERNIER_MAX_CALLS")
      ->option_text(fmt::format("N={}", options.max_calls))
      ->check(CLI::PositiveNumber);
  AddSeconds(app, "--stall-timeout", "VERNIER_STALL_TIMEOUT", options.stall_timeout,
             "Cancel a call whose client neither reads nor writes for this long");
  AddSeconds(app, "--grace", "VERNIER_GRACE", options.grace,
             "How long calls in flight get to finish on SIGTERM");
}

struct Device {
  Backend backend;
  std::unique_ptr<kernels::Engine> engine;
};

absl::StatusOr<Device> Open(Backend backend) {
  VERNIER_ASSIGN_OR_RETURN(auto engine, kernels::Engine::Create({.backend = backend}));
  spdlog::info("Computing on {}", engine->Describe());
  return Device{backend, std::move(engine)};
}

absl::StatusOr<Device> Choose(const std::string& backend) {
  if (backend == "cpu") return Open(Backend::kCpu);
  absl::StatusOr<Device> gpu = Open(Backend::kCuda);
  if (gpu.ok() || backend == "cuda") return gpu;
  spdlog::log(absl::IsNotFound(gpu.status()) ? spdlog::level::info : spdlog::level::warn,
              "Not using a GPU: {}", std::string(gpu.status().message()));
  return Open(Backend::kCpu);
}

// Threads inherit the mask, so this must come before the first one starts.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void ExitAfter(std::chrono::milliseconds delay) {
  std::thread([delay] {
    std::this_thread::sleep_for(delay);
    spdlog::critical("The device is still busy; exiting without it");
    std::_Exit(EXIT_FAILURE);
  }).detach();
}

absl::Status Serve(Flags flags) {
  const sigset_t signals = BlockStopSignals();
  Options& options = flags.options;
  VERNIER_ASSIGN_OR_RETURN(const Device device, Choose(flags.backend));
  options.slices = SliceOptions::For(device.backend);
  VERNIER_ASSIGN_OR_RETURN(auto server, Server::Start(*device.engine, options));
  spdlog::info("Listening on {}:{}", options.listen.substr(0, options.listen.rfind(':')),
               server->port());

  int signal = 0;
  sigwait(&signals, &signal);
  spdlog::info("Stopping on {}", signal == SIGTERM ? "SIGTERM" : "SIGINT");
  ExitAfter(options.grace + kLastWait);
  server.reset();
  spdlog::info("Stopped");
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("vernier"));
  CLI::App app("Serves exact k-nearest, radius and distance-matrix queries over gRPC.",
               "vernier-server");
  Flags flags;
  AddFlags(app, flags);
  CLI11_PARSE(app, argc, argv);

  const absl::Status status = Serve(flags);
  if (!status.ok()) spdlog::critical("{}", std::string(status.message()));
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace vernier::server

int main(int argc, char** argv) try {
  return vernier::server::Main(argc, argv);
} catch (const std::exception& error) {
  spdlog::critical("{}", error.what());
  return EXIT_FAILURE;
}
