// What the machine offers a server that is told nothing.
#pragma once

#include <cstdint>
#include <string>

namespace vernier::server {

// The physical memory, or the limit of the process's container if that is less.
int64_t HostMemory();

// Where the XDG Base Directory Specification puts it. Empty if the user has no home.
std::string DefaultDataDirectory();

}  // namespace vernier::server
