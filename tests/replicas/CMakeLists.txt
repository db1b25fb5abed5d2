add_library(vernier_test_cluster STATIC cluster.cc)
target_link_libraries(vernier_test_cluster PUBLIC vernier_client vernier_test_caller)
add_dependencies(vernier_test_cluster vernier-server)

vernier_test(vernier-replica-tests SOURCES replicas_test.cc LIBRARIES vernier_test_cluster)
add_dependencies(vernier-replica-tests vernier)

add_executable(vernier-lag-benchmark lag_benchmark.cc)
target_link_libraries(vernier-lag-benchmark PRIVATE vernier_test_cluster absl::str_format)
