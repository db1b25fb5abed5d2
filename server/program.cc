#include "server/program.h"

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"
#include "kernels/engine.h"
#include "server/host.h"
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
// The same after the device has failed, when a call may never return.
constexpr std::chrono::seconds kLastWaitAfterFailure(1);

struct Flags {
  Options options;
  kernels::EngineOptions engine;
  std::string backend = "auto";
  int64_t host_memory = HostMemory() / 2;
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

void AddSize(CLI::App& app, const std::string& flag, const std::string& variable, int64_t& value,
             int64_t least, const std::string& help) {
  app.add_option(flag, value, help)
      ->envname(variable)
      ->option_text(value == 0 ? "SIZE" : fmt::format("SIZE={}MB", value >> 20))
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->check(CLI::Range(least, int64_t{1} << 50));
}

void AddFlags(CLI::App& app, Flags& flags) {
  Options& options = flags.options;
  options.data_directory = DefaultDataDirectory();

  app.set_version_flag("--version", VERNIER_VERSION);
  app.add_option("--listen", options.listen, "Where to serve; port 0 picks a free one")
      ->envname("VERNIER_LISTEN")
      ->option_text("HOST:PORT=" + options.listen);
  app.add_option("--data-dir", options.data_directory, "Where the sets are kept")
      ->envname("VERNIER_DATA_DIR")
      ->option_text("DIR=" + options.data_directory);
  app.add_option_function<std::string>(
         "--follow",
         [&options](const std::string& directory) {
           options.data_directory = directory;
           options.follow = true;
         },
         "Serve, read-only, the sets that another server keeps there")
      ->envname("VERNIER_FOLLOW")
      ->option_text("DIR");
  app.add_option("--backend", flags.backend, "Where to compute; auto prefers the GPU")
      ->envname("VERNIER_BACKEND")
      ->option_text("auto|cuda|cpu")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  AddSize(app, "--device-memory", "VERNIER_DEVICE_MEMORY", flags.engine.memory_bytes, 16 << 20,
          "For sets and queries on the device, such as 40GB; by default, nearly all that is free");
  AddSize(app, "--host-memory", "VERNIER_HOST_MEMORY", flags.host_memory, 64 << 20,
          "For requests, replies, string ids and labels; by default, half of the machine's");
  AddSize(app, "--queue-memory", "VERNIER_QUEUE_MEMORY", options.queue.memory, 1,
          "The part of that for queries that wait for the device; more are refused");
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

absl::StatusOr<Device> Open(Backend backend, const kernels::EngineOptions& options) {
  VERNIER_ASSIGN_OR_RETURN(auto engine, kernels::Engine::Create({.backend = backend}, options));
  spdlog::info("Computing on {}, with {} MB", engine->Describe(), engine->memory().limit >> 20);
  return Device{backend, std::move(engine)};
}

absl::StatusOr<Device> Choose(const std::string& backend, const kernels::EngineOptions& options) {
  if (backend == "cpu") return Open(Backend::kCpu, options);
  absl::StatusOr<Device> gpu = Open(Backend::kCuda, options);
  if (gpu.ok() || backend == "cuda") return gpu;
  spdlog::log(absl::IsNotFound(gpu.status()) ? spdlog::level::info : spdlog::level::warn,
              "Not using a GPU: {}", std::string(gpu.status().message()));
  return Open(Backend::kCpu, options);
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

// Each connection takes a descriptor, and gRPC 1.51 never accepts again once they have run out.
void AllowAllDescriptors() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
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
  AllowAllDescriptors();
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes then fails a write as a full disk does.
  Options& options = flags.options;
  if (options.data_directory.empty()) {
    return absl::InvalidArgumentError("There is no home to keep the sets in; give --data-dir.");
  }
  options.ShareHostMemory(flags.host_memory);
  flags.engine.on_failure = [](const absl::Status& failure) {
    spdlog::critical("{}", std::string(failure.message()));
    ExitAfter(kLastWaitAfterFailure);
    kill(getpid(), SIGTERM);
  };
  VERNIER_ASSIGN_OR_RETURN(const Device device, Choose(flags.backend, flags.engine));
  options.slices = SliceOptions::For(device.backend);
  spdlog::info("Keeping the sets in {}", options.data_directory);
  VERNIER_ASSIGN_OR_RETURN(auto server,
                           Server::Start(*device.engine, options, storage::FileSystem::Posix()));
  spdlog::info("Listening on {}:{}", options.listen.substr(0, options.listen.rfind(':')),
               server->port());

  int signal = 0;
  sigwait(&signals, &signal);
  if (device.engine->health().ok())
    spdlog::info("Stopping on {}", signal == SIGTERM ? "SIGTERM" : "SIGINT");
  ExitAfter(options.grace + kLastWait);
  server.reset();
  spdlog::info("Stopped");
  return device.engine->health();
}

}  // namespace

int RunProgram(int argc, char** argv, kernels::EngineOptions engine) try {
  spdlog::set_default_logger(spdlog::stderr_color_mt("vernier"));
  CLI::App app("Serves exact k-nearest, radius and distance-matrix queries over gRPC.",
               "vernier-server");
  Flags flags = {.engine = std::move(engine)};
  AddFlags(app, flags);
  CLI11_PARSE(app, argc, argv);

  const absl::Status status = Serve(flags);
  if (!status.ok()) spdlog::critical("{}", std::string(status.message()));
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  spdlog::critical("{}", error.what());
  return EXIT_FAILURE;
}

}  // namespace vernier::server
