vernier_test(vernier-io-tests
  SOURCES array_file_test.cc table_file_test.cc
  LIBRARIES vernier_io)
