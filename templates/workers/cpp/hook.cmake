# Given as CMAKE_PROJECT_INCLUDE. The library stays the top-level project, and the worker joins it
# once all its targets exist.
if(NOT OPGATE_WORKER_DIR)
  set(OPGATE_WORKER_DIR "${CMAKE_CURRENT_LIST_DIR}")
  enable_language(CXX)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}"
                 CALL include "${OPGATE_WORKER_DIR}/worker.cmake")
endif()
