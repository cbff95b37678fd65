# Each image has its own copy of the interpreter. This one is only for the compiler's warnings, and for clang-tidy.
file(GLOB runtime_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/emulator/*.cpp")
add_library(emulator_runtime OBJECT ${runtime_sources} headers.cpp)
accy_unity_by_folder(emulator_runtime)
target_include_directories(emulator_runtime PRIVATE
  "${PROJECT_SOURCE_DIR}/emulator/include" "${PROJECT_SOURCE_DIR}/loader/include")
target_compile_options(emulator_runtime PRIVATE -O0)

add_subdirectory(checks)
