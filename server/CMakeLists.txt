find_path(VERNIER_GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto
          PATHS /usr/share/grpc-proto REQUIRED DOC "gRPC's own .proto files (Debian: grpc-proto)")
vernier_add_proto_library(vernier_health_proto "${VERNIER_GRPC_PROTO_DIR}"
                          grpc/health/v1/health.proto)

find_package(OpenSSL 3 REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_pthreads libevent)

add_subdirectory(storage)
add_subdirectory(catalog)

set(call_sources
  rpc/call.cc
  rpc/listener.cc
  rpc/open_calls.cc
  rpc/pipeline.cc
  rpc/runtime.cc
  rpc/service.cc
  rpc/tagged.cc
  server.cc
  telemetry/metrics.cc)
set(request_sources
  rpc/bundle.cc
  rpc/errors.cc
  rpc/ids.cc
  rpc/list_packer.cc
  rpc/matrix_reply.cc
  rpc/metric.cc
  rpc/neighbor_query.cc
  rpc/neighbor_reply.cc
  rpc/operands.cc
  rpc/parse_budget.cc
  rpc/points.cc
  rpc/read_reply.cc
  rpc/reduce_pairs.cc
  rpc/reduce_reply.cc
  rpc/reduce_source.cc
  rpc/schema.cc
  rpc/side.cc
  rpc/upload.cc)
set(operation_sources
  address.cc
  host.cc
  security/credentials.cc
  security/pem.cc
  security/secret.cc
  security/security.cc
  security/tokens.cc
  telemetry/grpc_log.cc
  telemetry/log.cc
  telemetry/meters.cc
  telemetry/page.cc)
add_library(vernier_server STATIC ${call_sources} ${request_sources} ${operation_sources}
  scheduler/batch.cc
  scheduler/joined_rows.cc
  scheduler/pager.cc
  scheduler/queue.cc
  scheduler/scheduler.cc)
# These files are small beside the headers that they share, so they compile far faster in groups.
set_target_properties(vernier_server PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group call request operation)
  set_source_files_properties(${${group}_sources} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_link_libraries(vernier_server
  PUBLIC vernier_catalog
  PRIVATE vernier_health_proto gRPC::grpc++_reflection absl::cord absl::str_format absl::strings
          OpenSSL::SSL prometheus-cpp::core)
if(TARGET absl::log_initialize)  # gRPC logs through Abseil from 1.65 on.
  target_link_libraries(vernier_server
    PRIVATE absl::log_globals absl::log_initialize absl::log_sink_registry)
endif()
# Only reflection uses the services' descriptors, so the linker would leave them in their archives.
target_link_libraries(vernier_server
  INTERFACE $<TARGET_OBJECTS:vernier_proto> $<TARGET_OBJECTS:vernier_health_proto>)

# Never built: it gives clang-tidy and editors a compile command for each file of those groups.
add_library(vernier_server_files OBJECT EXCLUDE_FROM_ALL
            ${call_sources} ${request_sources} ${operation_sources})
target_link_libraries(vernier_server_files PRIVATE $<TARGET_PROPERTY:vernier_server,LINK_LIBRARIES>)

add_library(vernier_program STATIC flags.cc program.cc stop_signals.cc
            telemetry/http.cc telemetry/monitor.cc)
target_compile_definitions(vernier_program PRIVATE VERNIER_VERSION="${PROJECT_VERSION}")
target_link_libraries(vernier_program PUBLIC vernier_server PRIVATE CLI11::CLI11 PkgConfig::libevent)

add_executable(vernier-server main.cc)
target_link_libraries(vernier-server PRIVATE vernier_program)
