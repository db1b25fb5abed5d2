// What the machine offers the process, and how much of it is taken.
#pragma once

#include <cstdint>
#include <string>

namespace vernier::server {

// The physical memory, or the limit of the process's container if that is less.
int64_t HostMemory();

// Where the XDG Base Directory Specification puts it. Empty if the user has no home.
std::string DefaultDataDirectory();

// Raises the limit on open files as far as it goes. Each connection takes one.
void AllowAllDescriptors();

struct ProcessUse {
  double cpu_seconds = 0;
  int64_t resident_bytes = 0;
  int64_t descriptors = 0;
  int64_t max_descriptors = 0;
};

ProcessUse MeasureProcess();

}  // namespace vernier::server
