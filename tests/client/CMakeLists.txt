vernier_test(vernier-client-tests
  SOURCES array_file_test.cc client_test.cc table_file_test.cc values_test.cc
  LIBRARIES vernier_client vernier_test_server)
