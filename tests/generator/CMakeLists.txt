file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(generator_tests ${sources})
accy_unity_by_folder(generator_tests)
target_link_libraries(generator_tests PRIVATE accy_test_support)
target_compile_options(generator_tests PRIVATE -O0)
target_compile_definitions(generator_tests PRIVATE "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\""
  "LOADER_LIBRARY=\"$<TARGET_FILE:accy_loader>\"")

set(suites reading native building cache inputs headers cuda)
foreach(suite IN LISTS suites)
  if(suite MATCHES "building|headers|cuda" AND NOT ACCY_CUDA_ROOT)
    add_skipped_tests(generator.${suite})
  else()
    add_test(NAME generator.${suite} COMMAND generator_tests --test-suite=${suite})
    set_tests_properties(generator.${suite} PROPERTIES ENVIRONMENT "ACCY_CACHE_DIR=${test_cache}")
  endif()
endforeach()
add_test(NAME generator.layers COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}"
  -P "${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake")
# A case in none of them would never run.
list(JOIN suites "," listed)
add_test(NAME generator.no_stray_cases COMMAND generator_tests --count "--test-suite-exclude=${listed}")
set_tests_properties(generator.no_stray_cases PROPERTIES PASS_REGULAR_EXPRESSION "filters: 0\n")
# These link programs against the plain loader, or spend their time in compilers.
set_tests_properties(generator.headers generator.inputs generator.cuda PROPERTIES LABELS slow)
