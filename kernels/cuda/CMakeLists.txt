target_sources(vernier_kernels PRIVATE
  device.cu
  launch_queue.cc
  loose.cu
  order.cu
  primitives.cu
  product_matrix.cu
  product_roots.cu
  reduce.cu
  scan.cu
  scan_hopper.cu
  scan_portable.cu
  score.cu
  select.cu
  stream.cu
  tile.cu
  tiles.cu
  tree.cu)
target_compile_definitions(vernier_kernels PRIVATE VERNIER_CUDA)
# Linked statically, so that the binary also starts where there is no driver.
target_link_libraries(vernier_kernels PRIVATE CUDA::cudart_static)
