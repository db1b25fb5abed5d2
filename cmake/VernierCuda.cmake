# Decides whether to build the CUDA backend, and for which GPUs.

# Sets `result` to the architectures of this machine's GPUs, or to the H100's if it has none.
function(vernier_local_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE output RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${output}")
  if(failed OR NOT architectures)
    set(architectures 9.0)
  endif()
  list(REMOVE_DUPLICATES architectures)
  list(TRANSFORM architectures REPLACE "\\." "")
  # wgmma needs sm_90a, and no PTX for plain sm_90 beside it.
  list(TRANSFORM architectures REPLACE "^90$" "90a")
  list(TRANSFORM architectures APPEND "-real")
  set(${result} "${architectures}" PARENT_SCOPE)
endfunction()

find_program(VERNIER_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
set(nvcc_found OFF)
if(VERNIER_NVCC)
  set(nvcc_found ON)
endif()
option(VERNIER_CUDA "Build the CUDA backend" ${nvcc_found})

if(NOT VERNIER_CUDA)
  if(nvcc_found)
    message(STATUS "Vernier: CPU-only build, because VERNIER_CUDA is OFF")
  else()
    message(STATUS "Vernier: CPU-only build, because nvcc was not found")
  endif()
  return()
endif()

if(nvcc_found AND NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER "${VERNIER_NVCC}")
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  vernier_local_architectures(local_architectures)
  set(CMAKE_CUDA_ARCHITECTURES "${local_architectures}" CACHE STRING "The GPUs to compile for")
endif()

enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Debian 12's CMake does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  # For a project that requires 3.25, its FindCUDAToolkit fails without nvToolsExt, which CUDA 13 lacks.
  set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_EXTENSIONS OFF)

find_package(CUDAToolkit REQUIRED)
message(STATUS "Vernier: CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")
