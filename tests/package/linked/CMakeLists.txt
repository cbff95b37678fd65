cmake_minimum_required(VERSION 3.22)
project(linked CXX)
find_package(accy CONFIG REQUIRED)

add_custom_command(OUTPUT made/made.h COMMAND "${CMAKE_COMMAND}" -E copy "${PROJECT_SOURCE_DIR}/made.in" made/made.h VERBATIM)
add_custom_target(headers DEPENDS made/made.h)

add_library(base INTERFACE)
target_compile_definitions(base INTERFACE "FACTOR=(${FACTOR} * 1000)" "$<$<COMPILE_LANGUAGE:CXX,CUDA>:BY_LANGUAGE>")
target_compile_features(base INTERFACE cxx_std_17)
add_library(settings INTERFACE)
target_link_libraries(settings INTERFACE base)
target_include_directories(settings INTERFACE "${PROJECT_BINARY_DIR}/made")
add_dependencies(settings headers)

accy_add_bundle(kernels MANIFEST kernels.yaml EMBED LINK_LIBRARIES settings)
add_executable(linked main.cpp)
target_link_libraries(linked PRIVATE kernels)
