# A test for each page of the manual whose commands need only a server.
find_package(Python3 COMPONENTS Interpreter)

set(runner "${CMAKE_CURRENT_SOURCE_DIR}/run_page.py")
foreach(page IN ITEMS README docs/tutorial docs/cli docs/files docs/bench docs/api)
  get_filename_component(name ${page} NAME)
  add_test(NAME manual/${name}
    COMMAND "${Python3_EXECUTABLE}" -B "${runner}" "$<TARGET_FILE_DIR:vernier>"
            "${PROJECT_SOURCE_DIR}/${page}.md")
  list(APPEND tests manual/${name})
endforeach()
add_test(NAME manual/runner
  COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check_runner.py"
          "$<TARGET_FILE_DIR:vernier>")

set_tests_properties(${tests} manual/runner PROPERTIES LABELS manual SKIP_RETURN_CODE 77 TIMEOUT 600)
if(NOT Python3_Interpreter_FOUND)
  set_tests_properties(${tests} manual/runner PROPERTIES DISABLED TRUE)
endif()
