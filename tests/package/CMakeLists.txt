# Each case works as a new user would, in a folder outside the source and build trees.
string(REPLACE ";" "," architectures "${ACCY_TEST_ARCHITECTURES}")
foreach(case IN ITEMS installed_ninja installed_make layout embedded linked fetched cross prebuilt packages)
  if(NOT ACCY_CUDA_ROOT AND NOT case STREQUAL "packages")
    add_skipped_tests(package.${case})
    continue()
  endif()
  add_test(NAME package.${case} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" ${case} "${PROJECT_BINARY_DIR}")
  set_tests_properties(package.${case} PROPERTIES LABELS slow SKIP_RETURN_CODE 77
    ENVIRONMENT "ARCHITECTURES=${architectures}")
endforeach()
# It builds the loader again, so it starts first.
set_tests_properties(package.fetched PROPERTIES COST 1000)
