cmake_minimum_required(VERSION 3.25)
project(Vernier VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Exact k-nearest, radius and distance-matrix queries over gRPC")

list(PREPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

# Inside another project, Vernier is only its client libraries unless told otherwise.
include(CMakeDependentOption)
option(VERNIER_PROGRAMS "Build the server and the command" ${PROJECT_IS_TOP_LEVEL})
option(VERNIER_INSTALL "Take part in cmake --install" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(VERNIER_TESTS "Build the tests, examples and benchmarks"
                       ${PROJECT_IS_TOP_LEVEL} VERNIER_PROGRAMS OFF)

include(VernierCompiler)
include(VernierDependencies)

add_subdirectory(proto)
if(VERNIER_PROGRAMS)
  include(VernierCuda)
  add_subdirectory(kernels)
  add_subdirectory(server)
endif()
add_subdirectory(client)
include(VernierLibraries)

if(VERNIER_TESTS)
  enable_testing()
  add_subdirectory(client/examples)
  add_subdirectory(tests)
endif()

include(VernierPrecompile)

if(VERNIER_INSTALL)
  include(VernierInstall)
  if(VERNIER_PROGRAMS AND PROJECT_IS_TOP_LEVEL)
    include(VernierPackages)
  endif()
endif()
