vernier_add_proto_library(vernier_format_proto "${PROJECT_SOURCE_DIR}" server/storage/format.proto)
add_library(vernier_storage STATIC
  change_log.cc
  data_directory.cc
  file_system.cc
  record_file.cc
  set_files.cc)
target_link_libraries(vernier_storage
  PUBLIC vernier_format_proto absl::statusor absl::str_format absl::strings
  PRIVATE PkgConfig::xxhash TBB::tbb)
