# Adds the library `target`, with the messages and gRPC stubs of the .proto files that follow
# `root`, which they are relative to. `vernier/v1/sets.proto` becomes "vernier/v1/sets.pb.h".
function(vernier_add_proto_library target root)
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}_generated")
  file(MAKE_DIRECTORY "${out}")
  list(TRANSFORM ARGN PREPEND "${root}/" OUTPUT_VARIABLE protos)
  set(generated)
  foreach(proto IN LISTS ARGN)
    string(REGEX REPLACE "\\.proto$" "" stem "${out}/${proto}")
    set(outputs "${stem}.pb.h" "${stem}.pb.cc")
    set(stubs)
    file(STRINGS "${root}/${proto}" services REGEX "^service ")
    if(services)
      list(APPEND outputs "${stem}.grpc.pb.h" "${stem}.grpc.pb.cc")
      set(stubs "--grpc_out=${out}" "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
    endif()
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND protobuf::protoc "--proto_path=${root}" "--cpp_out=${out}" ${stubs} "${proto}"
      DEPENDS ${protos}
      COMMENT "Generating C++ for ${proto}"
      VERBATIM)
    list(APPEND generated ${outputs})
  endforeach()

  add_library(${target} STATIC ${generated})
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${out}>")
  target_link_libraries(${target} PUBLIC gRPC::grpc++ gRPC::grpc protobuf::libprotobuf)
  target_compile_options(${target} PRIVATE -w)
  set_target_properties(${target} PROPERTIES VERNIER_GENERATED_DIR "${out}")
endfunction()

vernier_add_proto_library(vernier_proto "${CMAKE_CURRENT_SOURCE_DIR}"
  vernier/v1/errors.proto
  vernier/v1/ids.proto
  vernier/v1/pipeline.proto
  vernier/v1/points.proto
  vernier/v1/queries.proto
  vernier/v1/reductions.proto
  vernier/v1/service.proto
  vernier/v1/sets.proto
  vernier/v1/stats.proto)
