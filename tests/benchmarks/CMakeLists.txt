add_executable(vernier-benchmarks check.cc main.cc scan_workloads.cc workbench.cc workload.cc)
target_link_libraries(vernier-benchmarks PRIVATE vernier_test_support benchmark::benchmark
                                                 CLI11::CLI11 absl::str_format absl::strings)

# Runs every case in miniature, for its check and not for its figure.
add_test(NAME Benchmarks.AnswerCorrectly COMMAND vernier-benchmarks --shrink 2000 --seed 1
         "^(?!sweep)")

add_executable(vernier-live-benchmarks live.cc)
target_link_libraries(vernier-live-benchmarks PRIVATE vernier_test_caller absl::str_format)
add_dependencies(vernier-live-benchmarks vernier-server)

# g++ 12 wrongly finds a shared_ptr uninitialised in a braced temporary that holds a Metric.
set_source_files_properties(scan_workloads.cc workload.cc PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
