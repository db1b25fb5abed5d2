vernier_add_proto_library(vernier_bench_proto "${PROJECT_SOURCE_DIR}" client/bench/report.proto)

add_library(vernier_bench STATIC
  bench.cc
  bulk.cc
  generate.cc
  loop.cc
  plot.cc
  scenarios.cc
  stress.cc
  text_report.cc
  traffic.cc
  truth.cc)
target_link_libraries(vernier_bench
  PUBLIC vernier_bench_proto vernier_client
  PRIVATE absl::cleanup absl::str_format)
