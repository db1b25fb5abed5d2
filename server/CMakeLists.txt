find_path(VERNIER_GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto
          PATHS /usr/share/grpc-proto REQUIRED DOC "gRPC's own .proto files (Debian: grpc-proto)")
vernier_add_proto_library(vernier_health_proto "${VERNIER_GRPC_PROTO_DIR}"
                          grpc/health/v1/health.proto)

add_subdirectory(storage)
add_subdirectory(catalog)

add_library(vernier_server STATIC
  rpc/bundle.cc
  rpc/call.cc
  rpc/errors.cc
  rpc/ids.cc
  rpc/list_packer.cc
  rpc/listener.cc
  rpc/matrix_reply.cc
  rpc/metric.cc
  rpc/neighbor_query.cc
  rpc/neighbor_reply.cc
  rpc/open_calls.cc
  rpc/operands.cc
  rpc/parse_budget.cc
  rpc/pipeline.cc
  rpc/points.cc
  rpc/read_reply.cc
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
  scheduler/joined_rows.cc
  scheduler/pager.cc
  scheduler/queue.cc
  scheduler/scheduler.cc
  server.cc)
target_link_libraries(vernier_server
  PUBLIC vernier_catalog
  PRIVATE vernier_health_proto gRPC::grpc++_reflection absl::cord absl::str_format absl::strings)
# Only reflection uses the services' descriptors, so the linker would leave them in their archives.
target_link_libraries(vernier_server
  INTERFACE $<TARGET_OBJECTS:vernier_proto> $<TARGET_OBJECTS:vernier_health_proto>)

add_library(vernier_program STATIC host.cc program.cc)
target_compile_definitions(vernier_program PRIVATE VERNIER_VERSION="${PROJECT_VERSION}")
target_link_libraries(vernier_program PUBLIC vernier_server PRIVATE CLI11::CLI11)

add_executable(vernier-server main.cc)
target_link_libraries(vernier-server PRIVATE vernier_program)
