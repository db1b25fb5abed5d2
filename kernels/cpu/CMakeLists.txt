target_sources(vernier_kernels PRIVATE
  device.cc
  loose.cc
  memory.cc
  primitives.cc
  product.cc
  reduce.cc
  scan.cc
  tile.cc
  tree.cc)
target_link_libraries(vernier_kernels PRIVATE hwy::hwy TBB::tbb)
