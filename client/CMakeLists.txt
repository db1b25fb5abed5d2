add_library(vernier_client STATIC
  client.cc
  client_queries.cc
  client_reads.cc
  client_reductions.cc
  client_writes.cc
  errors.cc
  metric.cc
  internal/address.cc
  internal/batcher.cc
  internal/collect.cc
  internal/collectors.cc
  internal/completions.cc
  internal/credentials.cc
  internal/fleet.cc
  internal/floors.cc
  internal/grpc_connection.cc
  internal/id_wire.cc
  internal/plan.cc
  internal/replies.cc
  internal/retry.cc
  internal/route.cc
  internal/sockets.cc
  internal/split.cc
  internal/wire.cc)
target_link_libraries(vernier_client
  PUBLIC vernier_io absl::status absl::statusor absl::time Threads::Threads
  PRIVATE vernier_proto absl::cleanup absl::cord absl::flat_hash_map absl::flat_hash_set
          absl::str_format absl::strings)

add_subdirectory(io)
if(VERNIER_PROGRAMS)
  add_subdirectory(bench)
  add_subdirectory(cli)
endif()
