if(NOT TARGET accy)
  return()
endif()

# For tests that run the accy program. It brings the generator's library, and doctest's main.
add_library(accy_test_support INTERFACE)
target_include_directories(accy_test_support INTERFACE .)
target_compile_definitions(accy_test_support INTERFACE "ACCY_PROGRAM=\"$<TARGET_FILE:accy>\"")
target_link_libraries(accy_test_support INTERFACE accy_generator_core accy_test_main)
add_dependencies(accy_test_support accy)
