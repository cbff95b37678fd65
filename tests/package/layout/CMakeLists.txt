# Two bundles in one program, and two more in shared libraries that chose the same namespace.
cmake_minimum_required(VERSION 3.22)
project(layout C)
add_subdirectory(bundles)

add_executable(layout main.c)
target_link_libraries(layout PRIVATE one three library_one library_three)
