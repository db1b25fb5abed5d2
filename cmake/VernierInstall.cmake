# What `cmake --install` copies, by component. The target vernier_installable builds all of it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_custom_target(vernier_installable)

set(proto_dir "${CMAKE_INSTALL_DATADIR}/vernier/proto")
install(DIRECTORY proto/vernier DESTINATION "${proto_dir}" COMPONENT protos)

set(doc_dir "${CMAKE_INSTALL_DATADIR}/doc/vernier")
install(FILES README.md CHANGELOG.md DESTINATION "${doc_dir}" COMPONENT manual)
install(DIRECTORY docs DESTINATION "${doc_dir}" COMPONENT manual)
install(DIRECTORY client/examples DESTINATION "${doc_dir}/client" COMPONENT manual
        PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)

add_dependencies(vernier_installable ${vernier_libraries})
install(TARGETS ${vernier_libraries} EXPORT VernierTargets COMPONENT development)
get_target_property(generated_dir vernier_proto VERNIER_GENERATED_DIR)
install(DIRECTORY "${vernier_include_dir}/vernier" "${generated_dir}/vernier" TYPE INCLUDE
        COMPONENT development FILES_MATCHING PATTERN "*.h")

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Vernier")
set(config "${PROJECT_BINARY_DIR}/cmake/VernierConfig")
configure_package_config_file(cmake/VernierConfig.cmake.in "${config}.cmake"
                              INSTALL_DESTINATION "${config_dir}" PATH_VARS proto_dir)
write_basic_package_version_file("${config}Version.cmake" COMPATIBILITY SameMinorVersion)
install(FILES "${config}.cmake" "${config}Version.cmake" DESTINATION "${config_dir}"
        COMPONENT development)
install(EXPORT VernierTargets NAMESPACE Vernier:: DESTINATION "${config_dir}" COMPONENT development)

if(NOT VERNIER_PROGRAMS)
  return()
endif()

add_dependencies(vernier_installable vernier vernier-server)
# A library outside the loader's own folders is still found after installation.
set_target_properties(vernier vernier-server PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS vernier vernier-server COMPONENT programs)

# The command prints its own completion scripts, so it has to run here.
function(vernier_install_completion shell path)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  set(script "${PROJECT_BINARY_DIR}/completion.${shell}")
  add_custom_command(OUTPUT "${script}" COMMAND vernier completion ${shell} > "${script}"
                     DEPENDS vernier VERBATIM)
  add_custom_target(vernier_${shell}_completion ALL DEPENDS "${script}")
  add_dependencies(vernier_installable vernier_${shell}_completion)
  foreach(folder IN LISTS ARGN)
    install(FILES "${script}" DESTINATION "${CMAKE_INSTALL_DATADIR}/${folder}" RENAME "${name}"
            COMPONENT completions)
  endforeach()
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  vernier_install_completion(bash vernier bash-completion/completions)
  vernier_install_completion(fish vernier.fish fish/vendor_completions.d)
  # Debian's zsh reads the first under /usr, and the second under /usr/local.
  vernier_install_completion(zsh _vernier zsh/vendor-completions zsh/site-functions)
endif()
