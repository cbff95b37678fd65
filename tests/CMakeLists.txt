find_package(doctest REQUIRED)
find_package(Threads REQUIRED)

# The linker takes main.cpp only for a program that has no main of its own.
add_library(accy_test_main STATIC doctest.cpp main.cpp)
target_link_libraries(accy_test_main PUBLIC doctest::doctest)
target_compile_definitions(accy_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS)
set_source_files_properties(doctest.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Tests that run `accy build` share it, so that the emulator is compiled once.
set(test_cache "${CMAKE_CURRENT_BINARY_DIR}/cache")

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
