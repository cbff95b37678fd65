cmake_minimum_required(VERSION 3.22)
project(c_app C)

if(ACCY_SOURCE)
  add_subdirectory("${ACCY_SOURCE}" accy EXCLUDE_FROM_ALL)
elseif(NOT TARGET accy::loader)
  find_package(accy 0.1 CONFIG REQUIRED)
endif()

accy_add_bundle(gpu MANIFEST kernels.yaml EMBED ARCHITECTURES emulator NAMESPACE app::kernels)
add_executable(c_app main.c)
target_link_libraries(c_app PRIVATE gpu)
