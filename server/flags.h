// The command line and the environment of vernier-server.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "kernels/engine_options.h"
#include "server/options.h"
#include "server/telemetry/log.h"

namespace vernier::server {

struct Flags {
  Options options;
  kernels::EngineOptions engine;
  std::string backend = "auto";
  std::string http_listen;  // Empty for no HTTP port.
  // How long to go on serving after SIGTERM, while whatever routes calls learns to stop.
  std::chrono::milliseconds drain_delay{0};
  LogOptions log;
};

// Changes what the arguments and the variables name. If the program should not go on, after a
// mistake or --help, it prints why and returns the exit status.
std::optional<int> ParseFlags(int argc, char** argv, Flags& flags);

}  // namespace vernier::server
