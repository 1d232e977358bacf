# Gives the bindings ggml's two libraries: from an installation, or compiled from a checkout.
cmake_minimum_required(VERSION 3.24)
project(opgate_ggml C CXX)

set(GGML_PREFIX "" CACHE PATH "Where ggml is installed, with its include and lib folders")
set(GGML_SOURCE "" CACHE PATH "A checkout of ggml, to compile in its place")

if(GGML_SOURCE)
  if(NOT EXISTS "${GGML_SOURCE}/include/ggml.h")
    message(FATAL_ERROR "GGML_SOURCE is ${GGML_SOURCE}, which has no include/ggml.h. "
                        "In a checkout of llama.cpp, name its folder ggml.")
  endif()
  add_subdirectory("${GGML_SOURCE}" ggml)
  return()
endif()

# ggml's own CMake package asks for every backend that was built, and for what those need.
find_path(headers ggml-cpu.h HINTS "${GGML_PREFIX}/include" NO_DEFAULT_PATH)
foreach(name ggml-base ggml-cpu)
  find_library(${name}-file ${name} HINTS "${GGML_PREFIX}/lib" "${GGML_PREFIX}/lib64" NO_DEFAULT_PATH)
  if(NOT headers OR NOT ${name}-file)
    message(FATAL_ERROR "ggml is not installed in GGML_PREFIX, which is '${GGML_PREFIX}'. "
                        "docs/shipped.md says how to install it, or how to use a checkout.")
  endif()
  add_library(${name} UNKNOWN IMPORTED)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION "${${name}-file}"
                                           INTERFACE_INCLUDE_DIRECTORIES "${headers}")
endforeach()
