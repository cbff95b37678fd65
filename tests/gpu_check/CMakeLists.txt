foreach(case IN ITEMS clean no_gpu wrong_usage sanitizer_out_of_time sanitizer_never_started sanitizer_finding
    out_of_time_or_hung at_once shares interrupted killed second_run long_logs python_libraries pytorch)
  add_test(NAME gpu_check.${case} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" ${case} "${CMAKE_C_COMPILER}")
  set_tests_properties(gpu_check.${case} PROPERTIES LABELS scripts SKIP_RETURN_CODE 77 TIMEOUT 120)
endforeach()

# scripts/gpu-check packs this bundle and commands.sh. The CPU gives the expected results.
set(architectures ${ACCY_TEST_ARCHITECTURES} cpu)
list(REMOVE_DUPLICATES architectures)
accy_add_bundle(commands MANIFEST kernels.yaml ARCHITECTURES ${architectures} OPTIONS ${ACCY_TEST_OPTIONS})
if("emulator" IN_LIST architectures)
  add_test(NAME gpu_check.commands
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/commands.sh" $<TARGET_FILE:accy> commands.accy emulator)
endif()
if(NOT TARGET conformance_guards)
  add_skipped_tests(gpu_check.deadline)
elseif("cpu" IN_LIST ACCY_TEST_ARCHITECTURES)
  add_test(NAME gpu_check.deadline COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/deadline.sh" $<TARGET_FILE:conformance_guards>)
  set_tests_properties(gpu_check.deadline PROPERTIES LABELS scripts)
endif()
