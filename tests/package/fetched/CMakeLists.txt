# A C project with a C++ folder, which builds accy from its git URL.
cmake_minimum_required(VERSION 3.22)
project(fetched C)

include(FetchContent)
FetchContent_Declare(accy GIT_REPOSITORY "${ACCY_URL}" GIT_TAG main)
FetchContent_MakeAvailable(accy)
add_subdirectory(../c_app c_app)
add_subdirectory(../tutorial tutorial)
