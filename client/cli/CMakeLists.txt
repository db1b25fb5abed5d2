add_library(vernier_cli STATIC
  advice.cc
  bench_command.cc
  connect.cc
  csv.cc
  folders.cc
  id_flags.cc
  info_commands.cc
  inputs.cc
  json.cc
  output.cc
  output_file.cc
  point_commands.cc
  query_commands.cc
  reduce_command.cc
  set_commands.cc
  sides.cc
  terminal.cc
  undo.cc
  upload.cc)
target_link_libraries(vernier_cli
  PUBLIC vernier_client absl::str_format absl::strings
  PRIVATE vernier_bench Threads::Threads)

# This is slow to optimise, and runs once.
add_library(vernier_cli_syntax STATIC
  syntax/bench_syntax.cc
  syntax/completion.cc
  syntax/flag.cc
  syntax/help.cc
  syntax/parse.cc
  syntax/query_syntax.cc
  syntax/set_syntax.cc
  syntax/syntax.cc)
target_compile_options(vernier_cli_syntax PRIVATE -O0)
target_link_libraries(vernier_cli_syntax PUBLIC vernier_cli PRIVATE CLI11::CLI11)
set_source_files_properties(syntax/parse.cc PROPERTIES
  COMPILE_DEFINITIONS "VERNIER_VERSION=\"${PROJECT_VERSION}\"")

add_executable(vernier main.cc)
target_link_libraries(vernier PRIVATE vernier_cli vernier_cli_syntax)
