cmake_minimum_required(VERSION 3.25)
project(Vernier VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Exact k-nearest, radius and distance-matrix queries over gRPC")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

option(VERNIER_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(VernierCompiler)
include(VernierCuda)
include(VernierDependencies)

add_subdirectory(proto)
add_subdirectory(kernels)
add_subdirectory(server)
add_subdirectory(client)

include(VernierInstall)

if(VERNIER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
