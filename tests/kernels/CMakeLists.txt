add_library(vernier_kernel_harness STATIC harness.cc problems.cc ranking.cc trial.cc)
target_link_libraries(vernier_kernel_harness
  PUBLIC vernier_test_support GTest::gmock absl::str_format absl::strings)
target_compile_options(vernier_kernel_harness PRIVATE $<$<CONFIG:Release>:-O1>)

vernier_test(vernier-kernel-tests
  SOURCES cases_test.cc cpu_test.cc domain_test.cc engine_test.cc matrix_test.cc property_test.cc
          repeatable_test.cc scale_test.cc scan_bound_test.cc scan_plan_test.cc scan_test.cc score_test.cc sizes_test.cc
          scipy_test.cc whitening_test.cc
          expansion_test.cc reduce_test.cc tile_test.cc tree_test.cc
          lanes_test.cc live_set_test.cc
  LIBRARIES vernier_kernel_harness)

vernier_test(vernier-fleet-tests
  SOURCES fleet_test.cc placement_test.cc
  LIBRARIES vernier_kernel_harness)
