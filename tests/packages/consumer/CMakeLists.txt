# Another project, which takes Vernier from GIT_URL if that is given, and otherwise finds it.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
include_directories("${PROJECT_SOURCE_DIR}")

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Vernier GIT_REPOSITORY "${GIT_URL}" GIT_TAG "${GIT_TAG}")
  FetchContent_MakeAvailable(Vernier)
else()
  find_package(Vernier 0.1 REQUIRED)
  file(SIZE "${Vernier_PROTO_DIR}/vernier/v1/service.proto" must_exist)
endif()

# Shared, as a plug-in or a Python module would be.
add_library(ask SHARED ask.cc)
target_link_libraries(ask PRIVATE Vernier::client Vernier::io Vernier::proto)

add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE ask)

set_target_properties(ask consumer PROPERTIES EXPORT_COMPILE_COMMANDS ON)
install(TARGETS consumer)
