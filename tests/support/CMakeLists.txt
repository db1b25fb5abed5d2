add_library(vernier_test_support STATIC backends.cc generate.cc oracle.cc point_set.cc)
target_link_libraries(vernier_test_support PUBLIC vernier_kernels GTest::gtest TBB::tbb
                                                  absl::statusor)

add_library(vernier_fake_disk STATIC fake_disk.cc)
target_link_libraries(vernier_fake_disk PUBLIC vernier_storage)
