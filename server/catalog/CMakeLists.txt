set(catalog_sources
  ../budget.cc
  apply.cc
  catalog.cc
  compaction.cc
  filter.cc
  filter_cache.cc
  follower.cc
  journal.cc
  listing.cc
  numbering.cc
  receipts.cc
  records.cc
  recovery.cc
  set.cc
  set_upkeep.cc
  snapshot.cc
  tags.cc
  ../errors.cc
  ../thread_pool.cc)
add_library(vernier_catalog STATIC ${catalog_sources})
# Its files are small beside the headers that they share, so they compile far faster as one.
set_target_properties(vernier_catalog PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(vernier_catalog
  PUBLIC vernier_kernels vernier_proto vernier_storage absl::flat_hash_map spdlog::spdlog
         Threads::Threads
  PRIVATE absl::cord absl::strings TBB::tbb)
# Never built: it gives clang-tidy and editors a compile command for each of those files.
add_library(vernier_catalog_files OBJECT EXCLUDE_FROM_ALL ${catalog_sources})
target_link_libraries(vernier_catalog_files PRIVATE vernier_catalog TBB::tbb)
