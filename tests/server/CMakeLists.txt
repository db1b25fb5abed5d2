vernier_test(vernier-server-tests
  SOURCES batch_test.cc catalog_test.cc pager_test.cc
  LIBRARIES vernier_server vernier_test_support)
