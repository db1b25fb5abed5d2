// The survey's table. Each family of cases varies one factor about a usual one.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/benchmarks/survey/bounds.h"
#include "tests/benchmarks/workload.h"

namespace vernier::benchmarks {

struct Scene;

// What a call through the service did.
struct Outcome {
  Traffic traffic;
  std::function<void()> check;  // Throws if the answer is wrong.
  double hits = 0;
};

// Throws if it fails.
using Call = std::function<Outcome(const Scene&)>;

struct Case {
  Workload workload;
  Call call;  // Null if the case calls the engine itself.
};

// A way to ask. Its workload says what the engine must do for it, and has no cloud yet.
struct Form {
  std::string name;
  Workload workload;
  Call call;
};

// These count queries in thousandths of a family's usual number; 0 is one query.
Form KNearest(std::string name, int64_t k, int64_t queries, Call call = nullptr);
Form InRadius(std::string name, kernels::Goal goal, int64_t hits, int64_t queries,
              Call call = nullptr);
Form Other(std::string name, Figure figure, int64_t queries, Call call = nullptr);
Form Paired(std::string name, Call call = nullptr);
Form Keeping(double share, Form form);

std::vector<Form> QueryCalls();
std::vector<Form> SetCalls();
std::vector<Form> Commands();

// With `shrink` times fewer points and queries. Those that share a set are adjacent.
std::vector<Case> AllCases(int64_t shrink);

}  // namespace vernier::benchmarks
