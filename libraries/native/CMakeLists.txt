cmake_minimum_required(VERSION 3.20)
project(opnative VERSION 0.1.0 LANGUAGES CXX)

include(GNUInstallDirs)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(NOT DEFINED OPN_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
endif()
option(OPN_OPENMP "Run blocks in parallel with OpenMP" ${OpenMP_CXX_FOUND})
option(OPN_OPENBLAS "Multiply float matrices on the CPU with OpenBLAS" OFF)
option(OPN_CUDA "Add CUDA kernels, for calls on OPN_GPU" OFF)
option(OPN_GRID_ON_HOST "Serve calls on OPN_CPU with the CUDA kernels, run as loops" OFF)

if(OPN_GRID_ON_HOST AND (OPN_CUDA OR OPN_OPENBLAS))
  message(FATAL_ERROR "OPN_GRID_ON_HOST replaces the CPU and CUDA backends, so it cannot be "
                      "combined with OPN_CUDA or OPN_OPENBLAS")
endif()

if(OPN_CUDA)
  # Unless told of a card: machine code for Turing, and PTX that later cards compile. Each further
  # architecture takes as long again to build.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75)
  endif()
  enable_language(CUDA)
endif()

# These launch kernels, so nvcc compiles them in a CUDA build.
set(operator_sources
  src/ops/arg_extreme.cpp
  src/ops/batch_norm_backward.cpp
  src/ops/batch_norm_forward.cpp
  src/ops/binary.cpp
  src/ops/cast.cpp
  src/ops/comparison.cpp
  src/ops/fused.cpp
  src/ops/gather.cpp
  src/ops/indexing.cpp
  src/ops/logic.cpp
  src/ops/logsumexp.cpp
  src/ops/loss.cpp
  src/ops/matmul.cpp
  src/ops/model/attention.cpp
  src/ops/model/cross_entropy.cpp
  src/ops/model/rms_norm.cpp
  src/ops/model/rope.cpp
  src/ops/model/swiglu.cpp
  src/ops/movement.cpp
  src/ops/ragged.cpp
  src/ops/reduction.cpp
  src/ops/selection.cpp
  src/ops/unary.cpp)

add_library(opnative SHARED
  ${operator_sources}
  src/core/about.cpp
  src/core/dtype.cpp
  src/core/error.cpp
  src/core/options.cpp
  src/core/shape.cpp
  src/core/tensor.cpp
  src/exec/cpu.cpp
  src/exec/device.cpp
  src/exec/grid.cpp
  src/exec/transfer.cpp
  src/exec/walk.cpp
  src/exec/workspace.cpp
  src/ops/derived.cpp)
add_library(opnative::opnative ALIAS opnative)

target_include_directories(opnative
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
set_target_properties(opnative PROPERTIES
  DEFINE_SYMBOL OPN_BUILDING
  CXX_STANDARD 17
  CXX_STANDARD_REQUIRED ON
  CXX_EXTENSIONS OFF
  CXX_VISIBILITY_PRESET hidden
  CUDA_STANDARD 17
  CUDA_VISIBILITY_PRESET hidden
  CUDA_RUNTIME_LIBRARY Static
  VISIBILITY_INLINES_HIDDEN ON)

if(MSVC)
  target_compile_options(opnative PRIVATE $<$<COMPILE_LANGUAGE:CXX>:/W3 /permissive->)
else()
  target_compile_options(opnative PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic>)
endif()

if(OPN_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(opnative PRIVATE OpenMP::OpenMP_CXX)
endif()

if(OPN_OPENBLAS)
  find_path(OPN_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)
  find_library(OPN_OPENBLAS_LIBRARY openblas REQUIRED)
  target_sources(opnative PRIVATE src/ops/blas.cpp)
  target_include_directories(opnative SYSTEM PRIVATE ${OPN_CBLAS_INCLUDE_DIR})
  target_link_libraries(opnative PRIVATE ${OPN_OPENBLAS_LIBRARY})
  set_property(SOURCE src/ops/matmul.cpp APPEND PROPERTY COMPILE_DEFINITIONS OPN_OPENBLAS)
endif()

if(OPN_CUDA)
  target_sources(opnative PRIVATE src/exec/gpu.cu)
  set_source_files_properties(${operator_sources} PROPERTIES LANGUAGE CUDA)
  target_compile_definitions(opnative PRIVATE OPN_CUDA)
endif()

if(OPN_GRID_ON_HOST)
  target_compile_definitions(opnative PRIVATE OPN_GRID_ON_HOST)
endif()

string(JOIN " " backend_info
  "openmp=$<IF:$<BOOL:${OPN_OPENMP}>,on,off>"
  "blas=$<IF:$<BOOL:${OPN_OPENBLAS}>,on,off>"
  "cuda=$<IF:$<BOOL:${OPN_CUDA}>,on,off>"
  "grid=$<IF:$<BOOL:${OPN_GRID_ON_HOST}>,on,off>")
set_property(SOURCE src/core/about.cpp PROPERTY COMPILE_DEFINITIONS
  OPN_VERSION="${PROJECT_VERSION}" OPN_BACKEND_INFO="${backend_info}")

install(TARGETS opnative EXPORT opnative)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT opnative NAMESPACE opnative:: FILE opnative-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/opnative)
