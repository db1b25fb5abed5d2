add_library(vernier_client STATIC
  client.cc
  client_queries.cc
  client_reductions.cc
  metric.cc
  internal/connection.cc
  internal/split.cc
  internal/wire.cc)
target_compile_features(vernier_client PUBLIC cxx_std_20)
target_include_directories(vernier_client PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(vernier_client
  PUBLIC vernier_io absl::status absl::statusor absl::time
  PRIVATE vernier_proto absl::cleanup absl::cord absl::str_format absl::strings)

add_subdirectory(io)
add_subdirectory(cli)
