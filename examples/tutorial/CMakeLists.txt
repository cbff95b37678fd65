cmake_minimum_required(VERSION 3.22)
project(tutorial CXX)

if(NOT TARGET accy::loader)
  find_package(accy CONFIG REQUIRED)
endif()

accy_add_bundle(kernels MANIFEST kernels.yaml EMBED ARCHITECTURES ${TUTORIAL_ARCHITECTURES})
add_executable(tutorial main.cpp)
target_link_libraries(tutorial PRIVATE kernels)
