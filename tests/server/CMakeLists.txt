add_library(vernier_catalog_rig STATIC catalog_rig.cc)
target_link_libraries(vernier_catalog_rig PUBLIC vernier_catalog vernier_fake_disk)

vernier_test(vernier-catalog-tests
  SOURCES catalog_test.cc durability_test.cc follower_test.cc storage_test.cc tags_test.cc
  LIBRARIES vernier_catalog_rig vernier_test_support)
target_compile_definitions(vernier-catalog-tests
  PRIVATE VERNIER_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

vernier_test(vernier-server-tests
  SOURCES batch_test.cc pager_test.cc queue_test.cc scheduler_test.cc thread_pool_test.cc
  LIBRARIES vernier_server vernier_test_support)
