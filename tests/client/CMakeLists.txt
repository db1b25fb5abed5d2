vernier_test(vernier-client-tests
  SOURCES client_test.cc values_test.cc
  LIBRARIES vernier_client vernier_test_server)
