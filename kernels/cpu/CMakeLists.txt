set(sources
  block_pool.cc
  device.cc
  few.cc
  lines.cc
  loose.cc
  measure.cc
  memory.cc
  primitives.cc
  reduce.cc
  scan.cc
  shortlist.cc
  sort.cc
  sweep.cc
  targets.cc
  tile.cc
  tree.cc)
target_sources(vernier_kernels PRIVATE ${sources})
target_link_libraries(vernier_kernels PRIVATE absl::fixed_array hwy::hwy TBB::tbb)

# This adds no instruction set. With generic tuning g++ clears and copies a team's lanes by string
# instructions, which take longer than the rest of a score.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(${sources} TARGET_DIRECTORY vernier_kernels
                              PROPERTIES COMPILE_OPTIONS -mtune=icelake-server)
endif()
