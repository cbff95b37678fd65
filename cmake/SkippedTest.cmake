# Stands for tests of CUDA source in a build that leaves it out, so that CTest reports them.
function(add_skipped_tests)
  foreach(name IN LISTS ARGN)
    add_test(NAME ${name}
      COMMAND sh -c "echo 'skipped: this build has no CUDA compiler, or no architecture for this test'; exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()
