# Stands in for CMake's own module, so that the worker links the mock.
if(NOT TARGET CUDA::cudart_static)
  add_library(mock_cudart STATIC "${CMAKE_CURRENT_LIST_DIR}/runtime.cpp")
  target_compile_features(mock_cudart PUBLIC cxx_std_17)
  target_include_directories(mock_cudart PUBLIC "${CMAKE_CURRENT_LIST_DIR}")
  target_compile_definitions(mock_cudart PUBLIC OPGATE_LAUNCHES)
  add_library(CUDA::cudart_static ALIAS mock_cudart)
endif()
