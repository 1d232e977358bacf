cmake_minimum_required(VERSION 3.20)
project(fused_extension LANGUAGES CXX)

# The extension interface is versioned, so it comes from the very wheel that will load the result.
find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -I -c
          "import importlib.util as u; print(u.find_spec('mxnet').submodule_search_locations[0])"
  OUTPUT_VARIABLE mxnet_dir
  OUTPUT_STRIP_TRAILING_WHITESPACE)
file(TO_CMAKE_PATH "${mxnet_dir}" mxnet_dir)
if(NOT EXISTS "${mxnet_dir}/src/lib_api.cc")
  message(FATAL_ERROR "${Python_EXECUTABLE} has no MXNet wheel with src/lib_api.cc")
endif()

add_library(fused_extension MODULE src/operators.cpp "${mxnet_dir}/src/lib_api.cc")
target_compile_features(fused_extension PRIVATE cxx_std_17)
target_include_directories(fused_extension SYSTEM PRIVATE "${mxnet_dir}/include")

install(TARGETS fused_extension DESTINATION lib)
