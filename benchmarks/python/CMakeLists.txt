if(NOT ACCY_BUILD_PYTHON)
  return()
endif()
accy_add_bundle(bench_python_kernels MANIFEST kernels.yaml ARCHITECTURES cpu OPTIONS ${ACCY_TEST_OPTIONS})
add_library(bench_python_c_call MODULE c_call.c)
target_link_libraries(bench_python_c_call PRIVATE accy::loader_shared)

# scripts/bench runs each bin/bench_*.
list(JOIN accy_python_command "' '" python)
file(GENERATE OUTPUT "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/$<$<BOOL:${CMAKE_CONFIGURATION_TYPES}>:$<CONFIG>/>bench_python"
  CONTENT "#!/bin/sh
exec '${python}' '${CMAKE_CURRENT_SOURCE_DIR}/main.py' '$<TARGET_PROPERTY:bench_python_kernels,ACCY_BUNDLE>' \\
  '$<TARGET_FILE:bench_python_c_call>' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
add_custom_target(bench_python)
add_dependencies(bench_python accy_python bench_python_kernels_bundle bench_python_c_call)
