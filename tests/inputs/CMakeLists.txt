add_executable(input_tests inputs_test.cpp)
target_link_libraries(input_tests PRIVATE accy_data accy_test_main)
add_test(NAME inputs COMMAND input_tests)
