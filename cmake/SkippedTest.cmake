# Stands for tests that need the CUDA compiler in a build without one, so that CTest reports them.
function(add_skipped_tests)
  foreach(name IN LISTS ARGN)
    add_test(NAME ${name} COMMAND sh -c "echo 'skipped: this build has no CUDA compiler, or no code for a GPU'; exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()
