# What the examples, tests and benchmarks share: their options, and inputs that they include as "common/NAME.hpp".
include_guard(GLOBAL)

set(architectures cpu emulator)
if(ACCY_CUDA_ROOT)
  list(APPEND architectures sm_90 compute_75)
endif()
set(ACCY_TEST_ARCHITECTURES "${architectures}" CACHE STRING "Architectures of the tests', examples' and benchmarks' bundles")
set(ACCY_TEST_OPTIONS "" CACHE STRING "Further generator flags for the tests' and examples' bundles")
set(ACCY_DATA_DIR "$ENV{ACCY_DATA_DIR}" CACHE PATH "Real inputs: matrices/*.mtx, points/*.txt and random/*.txt")

set(sources data_folder.cpp matrix.cpp matrix_market.cpp numbers.cpp points.cpp)
list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
add_library(accy_data STATIC ${sources})
target_include_directories(accy_data PUBLIC "${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(accy_data PUBLIC accy::loader)
