// Runs a GoogleTest suite on each backend:
//
//   class SearchTest : public test::BackendTest {};
//   VERNIER_INSTANTIATE_BACKENDS(SearchTest);
//   TEST_P(SearchTest, FindsItself) { engine().Search(...); }
//
// The tests are named SearchTest.FindsItself/Cpu and SearchTest.FindsItself/Cuda.
#pragma once

#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "kernels/engine.h"
#include "kernels/options.h"

namespace vernier::kernels {

// "Cpu", "Cuda" or "CudaPortable".
void PrintTo(const DeviceOptions& options, std::ostream* out);

}  // namespace vernier::kernels

namespace vernier::test {

inline constexpr kernels::DeviceOptions kCpu = {.backend = kernels::Backend::kCpu};
inline constexpr kernels::DeviceOptions kCuda = {.backend = kernels::Backend::kCuda};
inline constexpr kernels::DeviceOptions kCudaPortable = {.backend = kernels::Backend::kCuda,
                                                         .portable = true};

// The process's one engine with these options, made on first use. Thread-safe.
absl::StatusOr<kernels::Engine*> SharedEngine(const kernels::DeviceOptions& options);

// Call from SetUp. Skips the test if the machine has no such device, or fails it if the variable
// VERNIER_REQUIRE_GPU is set. A device that is present but unusable always fails.
void RequireDevice(const kernels::DeviceOptions& options);

class BackendTest : public ::testing::TestWithParam<kernels::DeviceOptions> {
 protected:
  void SetUp() override { RequireDevice(GetParam()); }

  static kernels::Engine& engine() { return **SharedEngine(GetParam()); }
};

}  // namespace vernier::test

#define VERNIER_INSTANTIATE_BACKENDS(suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(, suite,                                                          \
                           ::testing::Values(::vernier::test::kCpu, ::vernier::test::kCuda), \
                           ::testing::PrintToStringParamName())
