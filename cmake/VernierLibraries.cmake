# Vernier::client, Vernier::io and Vernier::proto, as other projects see them. They are the same
# whether Vernier is installed or is part of the project.

include(GNUInstallDirs)

set(vernier_libraries vernier_client vernier_io vernier_proto)
foreach(library IN LISTS vernier_libraries)
  string(REPLACE "vernier_" "" name ${library})
  add_library(Vernier::${name} ALIAS ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library} INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  # They are static, and may go into a shared library. The type None leaves flags to the caller.
  if(NOT CMAKE_BUILD_TYPE STREQUAL "None")
    set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${library} PRIVATE -fno-semantic-interposition)
  endif()
endforeach()

# Other projects get copies of the public headers under vernier/, and none of the rest of this tree.
# Either "vernier/client/client.h" or "client/client.h" finds one. The copies name each other in the
# first way, so a project's own client/options.h cannot take the place of ours.
set(vernier_include_dir "${PROJECT_BINARY_DIR}/include")
file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" client/*.h)
set(vernier_headers)
foreach(header IN LISTS headers ITEMS client/io/read.h)
  set(copy "${vernier_include_dir}/vernier/${header}")
  cmake_path(GET copy PARENT_PATH folder)
  add_custom_command(
    OUTPUT "${copy}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND sed "s|include \"client/|include \"vernier/client/|" "${header}" > "${copy}"
    DEPENDS "${header}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMENT "Copying ${header}"
    VERBATIM)
  list(APPEND vernier_headers "${copy}")
endforeach()
add_custom_target(vernier_headers DEPENDS ${vernier_headers})
add_dependencies(vernier_io vernier_headers)

# Vernier::client has these through Vernier::io.
target_include_directories(vernier_io
  INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/vernier>")
if(NOT PROJECT_IS_TOP_LEVEL)
  target_include_directories(vernier_io SYSTEM
    INTERFACE "$<BUILD_INTERFACE:${vernier_include_dir};${vernier_include_dir}/vernier>")
endif()
