add_library(vernier_test_server INTERFACE)
target_link_libraries(vernier_test_server INTERFACE vernier_server vernier_fake_disk vernier_test_support)

find_package(OpenSSL 3 REQUIRED)
add_library(vernier_test_certificates STATIC certificates.cc)
target_link_libraries(vernier_test_certificates PRIVATE OpenSSL::Crypto)

add_executable(vernier-faulty-server faulty_server.cc)
target_link_libraries(vernier-faulty-server PRIVATE vernier_program)

add_library(vernier_test_caller STATIC caller.cc process.cc)
target_link_libraries(vernier_test_caller PUBLIC vernier_proto vernier_test_support GTest::gmock)
target_compile_options(vernier_test_caller PRIVATE $<$<CONFIG:Release>:-O1>)

vernier_test(vernier-end-to-end-tests
  SOURCES errors_test.cc live_test.cc load_test.cc metrics_test.cc model_test.cc
          out_of_memory_test.cc pipeline_test.cc process_test.cc queries_test.cc reductions_test.cc
          sets_test.cc
  LIBRARIES vernier_test_caller vernier_test_server vernier_health_proto)
add_dependencies(vernier-end-to-end-tests vernier-server vernier-faulty-server)

vernier_test(vernier-security-tests
  SOURCES security_test.cc
  LIBRARIES vernier_test_caller vernier_test_certificates vernier_server)
add_dependencies(vernier-security-tests vernier-server)

vernier_test(vernier-telemetry-tests
  SOURCES telemetry_test.cc
  LIBRARIES vernier_test_caller vernier_test_server)

vernier_test(vernier-survival-tests
  SOURCES kill_test.cc limits_test.cc
  LIBRARIES vernier_client vernier_test_caller)
add_dependencies(vernier-survival-tests vernier-server)

vernier_test(vernier-devices-tests
  SOURCES devices_test.cc
  LIBRARIES vernier_test_caller vernier_test_server)
