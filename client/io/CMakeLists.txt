# Points and the files that hold them: the part of the client that needs no gRPC.
add_library(vernier_io STATIC
  ../points.cc
  ../internal/text.cc
  blocks.cc
  cells.cc
  columns.cc
  element.cc
  files.cc
  formats.cc
  las.cc
  layout.cc
  lines.cc
  npy.cc
  numbers.cc
  packed.cc
  pivot.cc
  ply.cc
  ply_header.cc
  read.cc
  records.cc
  source.cc
  table.cc
  vecs.cc)
target_link_libraries(vernier_io
  PUBLIC absl::status absl::statusor
  PRIVATE absl::flat_hash_map absl::str_format absl::strings)

# A prefix such as conda's brings GNU libiconv, whose header hides the C library's. FindIconv would
# not notice.
find_library(VERNIER_ICONV_LIBRARY iconv)
if(VERNIER_ICONV_LIBRARY)
  target_link_libraries(vernier_io PRIVATE "${VERNIER_ICONV_LIBRARY}")
endif()

if(LASZIP_INCLUDE_DIR AND LASZIP_LIBRARY)
  target_sources(vernier_io PRIVATE child.cc laz.cc)
  set_source_files_properties(laz.cc PROPERTIES INCLUDE_DIRECTORIES "${LASZIP_INCLUDE_DIR}")
  target_link_libraries(vernier_io PRIVATE "${LASZIP_LIBRARY}")
else()
  message(STATUS "LASzip was not found: .laz files will be refused")
  target_sources(vernier_io PRIVATE no_laz.cc)
endif()
