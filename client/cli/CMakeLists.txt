add_executable(vernier
  arguments.cc
  bench_command.cc
  csv.cc
  id_flags.cc
  inputs.cc
  main.cc
  output.cc
  point_commands.cc
  query_commands.cc
  reduce_command.cc
  set_commands.cc
  sides.cc
  undo.cc
  upload.cc)
target_link_libraries(vernier PRIVATE vernier_bench vernier_client CLI11::CLI11 Threads::Threads
                                      absl::str_format absl::strings)

# CLI11 is slow to optimise, and runs once.
set_source_files_properties(arguments.cc PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS "VERNIER_VERSION=\"${PROJECT_VERSION}\"")
