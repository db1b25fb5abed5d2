vernier_test(vernier-cli-tests
  SOURCES bench_command_test.cc connection_test.cc point_commands_test.cc published_test.cc
          query_commands_test.cc set_commands_test.cc terminal_test.cc undo_test.cc
  LIBRARIES vernier_bench_proto vernier_cli vernier_test_certificates vernier_test_server)
add_dependencies(vernier-cli-tests vernier)
