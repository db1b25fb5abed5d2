vernier_test(vernier-cli-tests
  SOURCES published_test.cc query_commands_test.cc set_commands_test.cc
  LIBRARIES vernier_client vernier_test_server)
add_dependencies(vernier-cli-tests vernier)
