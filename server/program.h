// vernier-server: its flags, its start and its end.
#pragma once

#include "kernels/engine_options.h"

namespace vernier::server {

// Serves until SIGTERM or SIGINT, or until the device fails, and returns the exit status. If the
// device holds a call for too long after that, it ends the process itself. Call it before any
// thread starts. Flags override `engine`.
int RunProgram(int argc, char** argv, kernels::EngineOptions engine = {});

}  // namespace vernier::server
