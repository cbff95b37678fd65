if(NOT TARGET accy)
  return()
endif()

add_executable(cli_tests fixture.cpp arrays_test.cpp tuning_test.cpp calls_test.cpp bundles_test.cpp)
accy_unity_by_folder(cli_tests)
target_link_libraries(cli_tests PRIVATE accy_test_support)
target_compile_definitions(cli_tests PRIVATE
  "CLI_TEST_SOURCES=\"${CMAKE_CURRENT_SOURCE_DIR}\"" "CLI_TEST_CACHE=\"${test_cache}\"")
# Its time goes to the program that it runs.
target_compile_options(cli_tests PRIVATE -O0)
if(ACCY_CUDA_ROOT)
  add_test(NAME cli COMMAND cli_tests --test-suite-exclude=cuda)
  add_test(NAME cli_cuda_images COMMAND cli_tests --test-suite=cuda)
else()
  add_skipped_tests(cli cli_cuda_images)
endif()
