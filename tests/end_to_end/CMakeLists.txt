add_library(vernier_test_server INTERFACE)
target_link_libraries(vernier_test_server INTERFACE vernier_server vernier_test_support)

vernier_test(vernier-end-to-end-tests
  SOURCES caller.cc errors_test.cc load_test.cc metrics_test.cc out_of_memory_test.cc
          pipeline_test.cc process.cc process_test.cc queries_test.cc reductions_test.cc sets_test.cc
  LIBRARIES vernier_test_server vernier_health_proto)
add_dependencies(vernier-end-to-end-tests vernier-server)
