add_library(vernier_workbench STATIC check.cc workbench.cc)
target_link_libraries(vernier_workbench PUBLIC vernier_test_support absl::function_ref
                                               absl::str_format absl::strings)

add_executable(vernier-benchmarks cpu_workloads.cc main.cc scan_workloads.cc workload.cc)
target_link_libraries(vernier-benchmarks PRIVATE vernier_workbench benchmark::benchmark
                                                 CLI11::CLI11)

add_executable(vernier-survey survey/bounds.cc survey/cases.cc survey/commands.cc survey/inputs.cc
                              survey/main.cc survey/query_calls.cc survey/service.cc
                              survey/set_calls.cc)
target_link_libraries(vernier-survey PRIVATE vernier_workbench vernier_client vernier_io
                                             vernier_test_caller CLI11::CLI11)
target_compile_options(vernier-survey PRIVATE $<$<CONFIG:Release>:-O1>)
add_dependencies(vernier-survey vernier vernier-server)

# These run every case in miniature, for its check and not for its figure.
add_test(NAME Benchmarks.AnswerCorrectly COMMAND vernier-benchmarks --shrink 2000 --seed 1
         "^(?!sweep)")
add_test(NAME Survey.AnswersCorrectly COMMAND vernier-survey --shrink 2000 --seed 1
         "^(?!.*/(large|small)/)")

add_executable(vernier-live-benchmarks live.cc)
target_link_libraries(vernier-live-benchmarks PRIVATE vernier_test_caller absl::str_format)
add_dependencies(vernier-live-benchmarks vernier-server)
