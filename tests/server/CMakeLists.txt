vernier_test(vernier-server-tests
  SOURCES catalog_test.cc pager_test.cc queue_test.cc scheduler_test.cc
  LIBRARIES vernier_server vernier_test_support)
