add_library(vernier_kernels
  device.cc
  budget.cc
  denials.cc
  engine.cc
  filters.cc
  lanes.cc
  memory.cc
  queries.cc
  reduce_ids.cc
  row_mask.cc
  set.cc
  scoring.cc
  matrix.cc
  search.cc
  segment.cc
  cpu/device.cc
  cpu/loose.cc
  cpu/memory.cc
  cpu/primitives.cc
  cpu/product.cc
  cpu/reduce.cc
  cpu/scan.cc
  cpu/tile.cc
  cpu/tree.cc
  loose/plan.cc
  metric/cholesky.cc
  metric/domain.cc
  metric/estimator.cc
  metric/whitening.cc
  reduce/plan.cc
  refine/plan.cc
  scan/centre.cc
  scan/plan.cc
  scan/shape.cc
  scan/whitened.cc)
target_link_libraries(vernier_kernels
  PUBLIC absl::status absl::statusor
  PRIVATE absl::cleanup absl::function_ref absl::str_format absl::strings hwy::hwy TBB::tbb)

# A score's bits must not depend on which multiply-adds a compiler chooses to fuse.
target_compile_options(vernier_kernels PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--expt-relaxed-constexpr>")

if(VERNIER_CUDA)
  target_sources(vernier_kernels PRIVATE
    cuda/device.cu
    cuda/launch_queue.cc
    cuda/loose.cu
    cuda/primitives.cu
    cuda/product_matrix.cu
    cuda/product_roots.cu
    cuda/reduce.cu
    cuda/scan.cu
    cuda/scan_hopper.cu
    cuda/scan_portable.cu
    cuda/select.cu
    cuda/stream.cu
    cuda/tile.cu
    cuda/tiles.cu
    cuda/tree.cu)
  target_compile_definitions(vernier_kernels PRIVATE VERNIER_CUDA)
  # Linked statically, so that the binary also starts where there is no driver.
  target_link_libraries(vernier_kernels PRIVATE CUDA::cudart_static)
endif()
