find_path(VERNIER_GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto
          PATHS /usr/share/grpc-proto REQUIRED DOC "gRPC's own .proto files (Debian: grpc-proto)")
vernier_add_proto_library(vernier_health_proto "${VERNIER_GRPC_PROTO_DIR}"
                          grpc/health/v1/health.proto)

vernier_add_proto_library(vernier_format_proto "${PROJECT_SOURCE_DIR}" server/storage/format.proto)
add_library(vernier_storage STATIC
  storage/data_directory.cc
  storage/file_system.cc
  storage/record_file.cc
  storage/set_files.cc)
target_link_libraries(vernier_storage
  PUBLIC vernier_format_proto absl::statusor
  PRIVATE absl::str_format absl::strings PkgConfig::xxhash TBB::tbb)

set(catalog_sources
  budget.cc
  catalog/apply.cc
  catalog/catalog.cc
  catalog/compaction.cc
  catalog/filter.cc
  catalog/filter_cache.cc
  catalog/journal.cc
  catalog/listing.cc
  catalog/numbering.cc
  catalog/receipts.cc
  catalog/records.cc
  catalog/recovery.cc
  catalog/set.cc
  catalog/set_upkeep.cc
  catalog/snapshot.cc
  catalog/tags.cc
  errors.cc
  thread_pool.cc)
add_library(vernier_catalog STATIC ${catalog_sources})
# Its files are small beside the headers that they share, so they compile far faster as one.
set_target_properties(vernier_catalog PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(vernier_catalog
  PUBLIC vernier_kernels vernier_proto vernier_storage absl::flat_hash_map spdlog::spdlog
         Threads::Threads
  PRIVATE absl::cord absl::strings TBB::tbb)
# Never built: it gives clang-tidy and editors a compile command for each of those files.
add_library(vernier_catalog_files OBJECT EXCLUDE_FROM_ALL ${catalog_sources})
target_link_libraries(vernier_catalog_files PRIVATE vernier_catalog TBB::tbb)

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
