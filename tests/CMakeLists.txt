find_package(GTest CONFIG REQUIRED)
find_package(benchmark CONFIG REQUIRED)
include(VernierTest)

# g++ 12 wrongly finds a shared_ptr uninitialised in a braced temporary that holds a Metric.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")

add_subdirectory(support)
add_subdirectory(kernels)
add_subdirectory(benchmarks)
add_subdirectory(server)
add_subdirectory(fuzz)
add_subdirectory(end_to_end)
add_subdirectory(io)
add_subdirectory(client)
add_subdirectory(cli)
add_subdirectory(examples)
add_subdirectory(replicas)
add_subdirectory(manual)
