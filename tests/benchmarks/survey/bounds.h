// The least time that a machine could take for a case. docs/survey.md gives the formulas.
#pragma once

#include <string_view>

#include "kernels/options.h"
#include "tests/benchmarks/workload.h"

namespace vernier::benchmarks {

// What a call moves outside the device, in bytes.
struct Traffic {
  double serial = 0;    // Over one connection.
  double parallel = 0;  // Over several.
  double text = 0;      // Parsed or printed.
  int calls = 1;        // One after another.
  bool process = false;
};

struct Bound {
  double ms = 0;
  std::string_view cause;  // Its largest term.
};

// `hits` is as in Measurement.
Bound EngineBound(kernels::Backend backend, const Workload& workload, double hits);

// For a call that has the engine do `workload`.
Bound ServiceBound(kernels::Backend backend, const Workload& workload, double hits,
                   const Traffic& traffic);

}  // namespace vernier::benchmarks
