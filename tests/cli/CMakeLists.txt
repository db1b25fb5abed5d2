vernier_test(vernier-cli-tests
  SOURCES bench_command_test.cc point_commands_test.cc published_test.cc query_commands_test.cc
          set_commands_test.cc undo_test.cc
          ${PROJECT_SOURCE_DIR}/client/cli/inputs.cc ${PROJECT_SOURCE_DIR}/client/cli/undo.cc
  LIBRARIES vernier_bench_proto vernier_client vernier_test_server)
add_dependencies(vernier-cli-tests vernier)
