#include "server/flags.h"

#include <cstdint>
#include <cstdlib>

#include "CLI/CLI.hpp"
#include "server/address.h"
#include "server/host.h"
#include "spdlog/fmt/fmt.h"

namespace vernier::server {
namespace {

// Long enough for Kubernetes to take a pod out of its Services.
constexpr std::chrono::seconds kDrainDelayWithProbes(5);

void AddSeconds(CLI::App& app, const std::string& flag, const std::string& variable,
                std::chrono::milliseconds& value, const std::string& help, double least = 0.01) {
  using Seconds = std::chrono::duration<double>;
  const auto assign = [&value](double seconds) {
    value = std::chrono::round<std::chrono::milliseconds>(Seconds(seconds));
  };
  app.add_option_function<double>(flag, assign, help)
      ->envname(variable)
      ->option_text(fmt::format("SECONDS={}", Seconds(value).count()))
      ->check(CLI::Range(least, 1e6));
}

void AddSize(CLI::App& app, const std::string& flag, const std::string& variable, int64_t& value,
             int64_t least, const std::string& help) {
  app.add_option(flag, value, help)
      ->envname(variable)
      ->option_text(value == 0 ? "SIZE" : fmt::format("SIZE={}MB", value >> 20))
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->check(CLI::Range(least, int64_t{1} << 50));
}

// An empty value, as from a variable that a script forgot to set, must not turn a guard off.
CLI::Option* AddPath(CLI::App& app, const std::string& flag, const std::string& form,
                     std::string& value, const std::string& help) {
  return app.add_option(flag, value, help)->option_text(form)->check([](const std::string& path) {
    return path.empty() ? "The path is empty." : "";
  });
}

void AddServing(CLI::App& app, Flags& flags) {
  Options& options = flags.options;
  app.add_option("--listen", options.listen, "Where to serve; port 0 picks a free one")
      ->envname("VERNIER_LISTEN")
      ->option_text("HOST:PORT=" + options.listen);
  // The variable is only a default, so that an image may set it and still be told to follow.
  const char* variable = std::getenv("VERNIER_DATA_DIR");
  options.data_directory =
      variable != nullptr && *variable != '\0' ? variable : DefaultDataDirectory();
  CLI::Option* own = AddPath(app, "--data-dir", "DIR=" + options.data_directory,
                             options.data_directory, "Where the sets are kept");
  AddPath(app, "--follow", "DIR", options.data_directory,
          "Serve, read-only, the sets that another server keeps there")
      ->envname("VERNIER_FOLLOW")
      ->excludes(own);
  app.add_option("--backend", flags.backend, "Where to compute; auto prefers the GPU")
      ->envname("VERNIER_BACKEND")
      ->option_text("auto|cuda|cpu")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  flags.engine.devices.clear();
  app.add_option("--devices", flags.engine.devices,
                 "The GPUs to use, as CUDA numbers them; by default, all")
      ->envname("VERNIER_DEVICES")
      ->option_text("N[,N...]")
      ->delimiter(',')
      ->check(CLI::Range(0, 255));
}

void AddSecurity(CLI::App& app, SecurityOptions& security) {
  AddPath(app, "--tls-cert", "FILE", security.certificate, "Serve TLS with this PEM chain")
      ->envname("VERNIER_TLS_CERT");
  AddPath(app, "--tls-key", "FILE", security.key, "The private key of --tls-cert")
      ->envname("VERNIER_TLS_KEY");
  AddPath(app, "--tls-client-ca", "FILE", security.client_authorities,
          "Require of each client a certificate from one of these authorities")
      ->envname("VERNIER_TLS_CLIENT_CA");
  AddPath(app, "--read-tokens", "FILE", security.read_tokens,
          "Bearer tokens that may read, one a line")
      ->envname("VERNIER_READ_TOKENS");
  AddPath(app, "--write-tokens", "FILE", security.write_tokens,
          "Bearer tokens that may read and write, one a line")
      ->envname("VERNIER_WRITE_TOKENS");
  app.add_flag("--insecure", security.insecure,
               "Allow an address other than loopback without TLS and credentials")
      ->envname("VERNIER_INSECURE");
}

void AddTelemetry(CLI::App& app, Flags& flags) {
  app.add_option("--http-listen", flags.http_listen, "Where to serve /livez, /readyz and /metrics")
      ->envname("VERNIER_HTTP_LISTEN")
      ->option_text("HOST:PORT")
      ->check([](const std::string& address) {
        return ParseEndpoint(address) ? "" : "Give HOST:PORT, such as 127.0.0.1:7451.";
      });
  app.add_option_function<std::string>(
         "--log-format", [&flags](const std::string& form) { flags.log.json = form == "json"; },
         "Lines for people, or an object a line")
      ->envname("VERNIER_LOG_FORMAT")
      ->option_text("text|json")
      ->check(CLI::IsMember({"text", "json"}));
  app.add_option("--log-level", flags.log.level, "The least that is logged; info by default")
      ->envname("VERNIER_LOG_LEVEL")
      ->option_text("debug|info|warning|error")
      ->check(CLI::IsMember({"debug", "info", "warning", "warn", "error"}));
}

void AddLimits(CLI::App& app, Flags& flags, int64_t& host_memory) {
  Options& options = flags.options;
  AddSize(app, "--device-memory", "VERNIER_DEVICE_MEMORY", flags.engine.memory_bytes, 16 << 20,
          "For sets and queries on each device, such as 40GB; by default, nearly all that is free");
  AddSize(app, "--host-memory", "VERNIER_HOST_MEMORY", host_memory, 64 << 20,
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
  AddSeconds(app, "--drain-delay", "VERNIER_DRAIN_DELAY", flags.drain_delay,
             "How long to go on serving, unready, after SIGTERM; 5 with --http-listen", 0);
  AddSeconds(app, "--grace", "VERNIER_GRACE", options.grace,
             "How long calls in flight then get to finish");
}

// CLI11 passes over a variable that is empty, and its newer releases over one whose whole text
// fails a check, as a list may. Has those judged as their flags are. Only a path may not be empty.
void TakeSkippedVariables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    const std::string variable = option->get_envname();
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr || option->count() > 0) continue;
    const std::string& form = option->get_option_text();
    if (*value == '\0' && form != "FILE" && form != "DIR") continue;
    option->add_result(std::string(value))->run_callback();
  }
}

}  // namespace

std::optional<int> ParseFlags(int argc, char** argv, Flags& flags) {
  CLI::App app("Serves exact k-nearest, radius and distance-matrix queries over gRPC.",
               "vernier-server");
  app.set_version_flag("--version", VERNIER_VERSION);
  app.footer("Each flag has a variable, such as VERNIER_DATA_DIR for --data-dir.");
  int64_t host_memory = HostMemory() / 2;
  AddServing(app, flags);
  AddSecurity(app, flags.options.security);
  AddTelemetry(app, flags);
  AddLimits(app, flags, host_memory);
  try {
    app.parse(argc, argv);
    TakeSkippedVariables(app);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }

  flags.options.follow = app.count("--follow") > 0;
  flags.options.ShareHostMemory(host_memory);
  if (!flags.http_listen.empty() && app.count("--drain-delay") == 0) {
    flags.drain_delay = kDrainDelayWithProbes;
  }
  return std::nullopt;
}

}  // namespace vernier::server
