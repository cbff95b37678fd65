# CUDA projects as they come. Each file is a suite of its name.
set(suites sources ready_code arguments architectures flags init)
if(NOT ACCY_CUDA_ROOT)
  list(TRANSFORM suites PREPEND projects.)
  add_skipped_tests(${suites})
  return()
endif()

list(TRANSFORM suites APPEND .cpp OUTPUT_VARIABLE sources)
add_executable(project_tests ${sources})
accy_unity_by_folder(project_tests)
target_link_libraries(project_tests PRIVATE accy_test_support)
target_compile_options(project_tests PRIVATE -O0)
target_compile_definitions(project_tests PRIVATE "NVCC=\"${ACCY_NVCC}\"")
foreach(suite IN LISTS suites)
  add_test(NAME projects.${suite} COMMAND project_tests --test-suite=${suite})
  set_tests_properties(projects.${suite} PROPERTIES ENVIRONMENT "ACCY_CACHE_DIR=${test_cache}")
endforeach()
# All but one spend their time in compilers.
set_tests_properties(projects.sources projects.ready_code projects.architectures projects.flags projects.init
  PROPERTIES LABELS slow)
