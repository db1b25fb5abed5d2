add_library(vernier_kernels
  device.cc
  budget.cc
  denials.cc
  device_engine.cc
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
  fleet/crew.cc
  fleet/fleet.cc
  fleet/fleet_queries.cc
  fleet/join.cc
  fleet/placement.cc
  fleet/shards.cc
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
  PRIVATE absl::cleanup absl::function_ref absl::str_format absl::strings)

# A score's bits must not depend on which multiply-adds a compiler chooses to fuse.
target_compile_options(vernier_kernels PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--expt-relaxed-constexpr>")

add_subdirectory(cpu)
if(VERNIER_CUDA)
  add_subdirectory(cuda)
endif()
