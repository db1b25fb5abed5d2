# Everything comes from the system: the build downloads nothing.

find_package(Threads REQUIRED)

# Protobuf 22 and later need their own package file, which Debian's 3.21 does not ship.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf 3.21 MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)

# Optional, for .laz files. LASzip 3.4 ships no package file.
find_path(LASZIP_INCLUDE_DIR laszip/laszip_api.h)
find_library(LASZIP_LIBRARY laszip)

# The client libraries need no more.
if(NOT VERNIER_PROGRAMS)
  return()
endif()

find_package(TBB CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8.0)
