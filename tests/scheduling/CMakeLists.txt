find_path(ACCY_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
add_executable(scheduling_tests scheduling_test.cpp)
target_include_directories(scheduling_tests PRIVATE ../../families ../../families/include)
target_include_directories(scheduling_tests SYSTEM PRIVATE "${ACCY_HIGHWAY_INCLUDE_DIR}")
target_compile_definitions(scheduling_tests PRIVATE HWY_COMPILE_ONLY_STATIC)
target_link_libraries(scheduling_tests PRIVATE accy::loader accy_data accy_test_main Threads::Threads)
add_test(NAME scheduling COMMAND scheduling_tests)
set_tests_properties(scheduling PROPERTIES LABELS threads TIMEOUT 120)

# Built without ACCY_TEST_OPTIONS: a sanitizer would enlarge the frames that this measures.
if("cpu" IN_LIST ACCY_TEST_ARCHITECTURES)
  accy_add_bundle(stack_kernels MANIFEST stack_kernels.yaml ARCHITECTURES cpu)
  add_executable(stack_tests stack_test.cpp)
  target_compile_definitions(stack_tests PRIVATE STACK_KERNELS="${CMAKE_CURRENT_BINARY_DIR}/stack_kernels.accy")
  target_link_libraries(stack_tests PRIVATE stack_kernels accy_data accy_test_main Threads::Threads)
  add_test(NAME stack COMMAND stack_tests)
  set_tests_properties(stack PROPERTIES ENVIRONMENT ACCY_THREADS=1)  # so that the caller's thread does all the work
endif()
