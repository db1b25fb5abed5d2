vernier_test(vernier-kernel-tests
  SOURCES harness.cc problems.cc ranking.cc trial.cc
          cases_test.cc cpu_test.cc domain_test.cc engine_test.cc matrix_test.cc property_test.cc
          repeatable_test.cc scale_test.cc scan_bound_test.cc scan_plan_test.cc scan_test.cc score_test.cc sizes_test.cc
          scipy_test.cc whitening_test.cc
          expansion_test.cc reduce_test.cc
          lanes_test.cc live_set_test.cc
  LIBRARIES vernier_test_support absl::str_format absl::strings)
