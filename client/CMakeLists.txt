add_library(vernier_client STATIC
  client.cc
  client_queries.cc
  client_reductions.cc
  metric.cc
  points.cc
  internal/connection.cc
  internal/split.cc
  internal/text.cc
  internal/wire.cc
  io/cells.cc
  io/columns.cc
  io/contents.cc
  io/layout.cc
  io/npy.cc
  io/numbers.cc
  io/read.cc
  io/records.cc
  io/table.cc
  io/vecs.cc)
target_compile_features(vernier_client PUBLIC cxx_std_20)
target_include_directories(vernier_client PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(vernier_client
  PUBLIC absl::status absl::statusor absl::time
  PRIVATE vernier_proto absl::cleanup absl::cord absl::str_format absl::strings)

add_subdirectory(cli)
