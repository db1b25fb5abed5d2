find_path(VERNIER_GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto
          PATHS /usr/share/grpc-proto REQUIRED DOC "gRPC's own .proto files (Debian: grpc-proto)")
vernier_add_proto_library(vernier_health_proto "${VERNIER_GRPC_PROTO_DIR}"
                          grpc/health/v1/health.proto)

add_library(vernier_server STATIC
  budget.cc
  catalog/catalog.cc
  catalog/snapshot.cc
  rpc/bundle.cc
  rpc/call.cc
  rpc/errors.cc
  rpc/list_packer.cc
  rpc/listener.cc
  rpc/matrix_reply.cc
  rpc/metric.cc
  rpc/neighbor_query.cc
  rpc/neighbor_reply.cc
  rpc/open_calls.cc
  rpc/operands.cc
  rpc/pipeline.cc
  rpc/points.cc
  rpc/reduce_pairs.cc
  rpc/reduce_reply.cc
  rpc/reduce_source.cc
  rpc/runtime.cc
  rpc/schema.cc
  rpc/service.cc
  rpc/side.cc
  rpc/tagged.cc
  rpc/upload.cc
  scheduler/batch.cc
  scheduler/pager.cc
  scheduler/queue.cc
  scheduler/scheduler.cc
  server.cc
  thread_pool.cc)
target_link_libraries(vernier_server
  PUBLIC vernier_kernels vernier_proto absl::statusor Threads::Threads
  PRIVATE vernier_health_proto gRPC::grpc++_reflection absl::cord absl::flat_hash_map absl::str_format absl::strings
          spdlog::spdlog)
# Only reflection uses the services' descriptors, so the linker would leave them in their archives.
target_link_libraries(vernier_server
  INTERFACE $<TARGET_OBJECTS:vernier_proto> $<TARGET_OBJECTS:vernier_health_proto>)

add_executable(vernier-server main.cc)
target_compile_definitions(vernier-server PRIVATE VERNIER_VERSION="${PROJECT_VERSION}")
target_link_libraries(vernier-server PRIVATE vernier_server CLI11::CLI11 spdlog::spdlog)
