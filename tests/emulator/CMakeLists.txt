# Each image has its own copy of the interpreter. This one is only for the compiler's warnings, and for clang-tidy.
file(GLOB runtime_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/emulator/*.cpp")
add_library(emulator_runtime OBJECT ${runtime_sources} headers.cpp)
accy_unity_by_folder(emulator_runtime)
target_include_directories(emulator_runtime PRIVATE
  "${PROJECT_SOURCE_DIR}/emulator/include" "${PROJECT_SOURCE_DIR}/loader/include")
target_compile_options(emulator_runtime PRIVATE -O0)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(emulator_runtime PRIVATE -march=x86-64-v4)  # so that the code for vectors is read too
endif()

add_subdirectory(checks)

# These write their kernels and build them as they run, which is where their time goes.
if(TARGET accy AND "cpu" IN_LIST ACCY_TEST_ARCHITECTURES AND "emulator" IN_LIST ACCY_TEST_ARCHITECTURES)
  add_executable(differential_tests differential_test.cpp)
  add_executable(instructions_tests
    instructions.cpp instructions_integers.cpp instructions_floats.cpp instructions_warps.cpp instructions_test.cpp)
  accy_unity_by_folder(instructions_tests)
  foreach(name IN ITEMS differential instructions)
    target_link_libraries(${name}_tests PRIVATE accy_test_support accy::loader)
    target_compile_options(${name}_tests PRIVATE -O0)
    add_test(NAME emulator.${name} COMMAND ${name}_tests)
    set_tests_properties(emulator.${name} PROPERTIES ENVIRONMENT "ACCY_CACHE_DIR=${test_cache}")
  endforeach()
else()
  add_skipped_tests(emulator.differential emulator.instructions)
endif()
