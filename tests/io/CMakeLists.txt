vernier_test(vernier-io-tests
  SOURCES array_file_test.cc cloud_file_test.cc stream_test.cc table_file_test.cc
  LIBRARIES vernier_io Threads::Threads)
if(LASZIP_INCLUDE_DIR AND LASZIP_LIBRARY)
  target_compile_definitions(vernier-io-tests PRIVATE VERNIER_HAS_LASZIP)
endif()
