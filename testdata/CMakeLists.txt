# Inputs that the examples, tests and benchmarks share. They include "testdata/NAME.hpp".
add_library(accy_data STATIC data_folder.cpp matrix.cpp matrix_market.cpp numbers.cpp points.cpp)
accy_unity_by_folder(accy_data)
target_include_directories(accy_data PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(accy_data PUBLIC accy::loader)
