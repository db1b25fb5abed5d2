include(GoogleTest)

# vernier_test(NAME SOURCES file... [LIBRARIES target...])
#
# Builds bin/NAME with GoogleTest's main, and gives ctest each of its cases, so that a skipped one
# is listed as skipped.
function(vernier_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  # Test bodies take longer to optimise than to run.
  target_compile_options(${name} PRIVATE "$<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${name} TIMEOUT 600)
endfunction()
