if(NOT ACCY_CUDA_ROOT)
  add_skipped_tests(emulator.checks emulator.refusals)
  return()
endif()

# One CPU level will do, and CI names its own.
set(options ${ACCY_TEST_OPTIONS})
if(NOT options MATCHES "--cpu-levels")
  list(APPEND options --cpu-levels=baseline)
endif()
accy_add_bundle(checks_kernels MANIFEST kernels.yaml ARCHITECTURES cpu emulator OPTIONS ${options})

add_executable(emulator_checks launch.cpp memory.cpp process.cpp refusals.cpp scheduling.cpp synchronization.cpp)
accy_unity_by_folder(emulator_checks)
add_dependencies(emulator_checks checks_kernels_bundle)
target_link_libraries(emulator_checks PRIVATE accy_test_support)
target_compile_options(emulator_checks PRIVATE -O0)
target_compile_definitions(emulator_checks PRIVATE "CHECKS_SOURCES=\"${CMAKE_CURRENT_SOURCE_DIR}\""
  "CHECKS_BUNDLE=\"$<TARGET_PROPERTY:checks_kernels,ACCY_BUNDLE>\"")

add_test(NAME emulator.checks COMMAND emulator_checks --test-suite-exclude=refusals)
add_test(NAME emulator.refusals COMMAND emulator_checks --test-suite=refusals)
set_tests_properties(emulator.checks PROPERTIES TIMEOUT 300)
set_tests_properties(emulator.refusals PROPERTIES LABELS slow ENVIRONMENT "ACCY_CACHE_DIR=${test_cache}")
