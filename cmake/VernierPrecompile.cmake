# Precompiles the headers that most of a large target's files share. A small target gains less than
# that costs. CMAKE_DISABLE_PRECOMPILE_HEADERS turns it off.

# The type None leaves flags to the caller. What follows is for g++.
if(CMAKE_BUILD_TYPE STREQUAL "None" OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  return()
endif()

function(vernier_precompile target)
  if(NOT TARGET ${target})
    return()
  endif()
  target_precompile_headers(${target} PRIVATE
    <algorithm> <functional> <memory> <optional> <ranges> <span> <string> <variant> <vector>
    <absl/status/statusor.h> <absl/strings/str_format.h> ${ARGN})
  # A file with flags of its own just reads the headers.
  set_target_properties(${target} PROPERTIES PCH_WARN_INVALID OFF)
  if(VERNIER_CCACHE AND CMAKE_CXX_COMPILER_LAUNCHER STREQUAL VERNIER_CCACHE)
    # ccache's condition for caching these. Nothing here uses __DATE__ or __TIME__.
    set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
                 env CCACHE_SLOPPINESS=pch_defines,time_macros "${VERNIER_CCACHE}")
  endif()
endfunction()

set(messages <vernier/v1/pipeline.pb.h> <vernier/v1/sets.pb.h>)
vernier_precompile(vernier_io)
vernier_precompile(vernier_client <future> ${messages})
vernier_precompile(vernier_bench <future>)
vernier_precompile(vernier_cli <filesystem> <future>)
vernier_precompile(vernier_cli_syntax <filesystem> <future>)
vernier_precompile(vernier-kernel-tests <gmock/gmock.h>)
vernier_precompile(vernier-cli-tests <filesystem> <gmock/gmock.h>)
vernier_precompile(vernier-client-tests <future> <gmock/gmock.h>)
vernier_precompile(vernier-end-to-end-tests <gmock/gmock.h> <grpcpp/grpcpp.h> ${messages})
