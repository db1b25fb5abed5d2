# What CPack makes: a tarball of everything, and the Debian packages vernier and libvernier-dev.

set(CPACK_GENERATOR TGZ)
find_program(VERNIER_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(VERNIER_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_NAME vernier)
set(CPACK_PACKAGE_CONTACT "The Vernier maintainers" CACHE STRING "The maintainer of the .deb files")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/dist")
string(TOLOWER "vernier-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}"
       CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# CPack's own would take in every build folder. `git archive` makes a source tarball.
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
foreach(component IN ITEMS PROGRAMS COMPLETIONS PROTOS MANUAL)
  set(CPACK_COMPONENT_${component}_GROUP runtime)
endforeach()

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME vernier)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION science)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The server, the vernier command, the .proto files and the manual.")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libvernier-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The C++ client: static libraries, headers and CMake files.")
# The first holds gRPC, Protobuf and Abseil to the versions that the libraries were compiled with.
# gRPC's CMake files fail without the last two.
string(JOIN ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "vernier (= ${PROJECT_VERSION})"
       libabsl-dev libgrpc++-dev libprotobuf-dev libssl-dev protobuf-compiler protobuf-compiler-grpc)

include(CPack)
