find_package(GTest CONFIG REQUIRED)
find_package(benchmark CONFIG REQUIRED)
include(VernierTest)

foreach(part support kernels benchmarks server end_to_end client cli)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()
