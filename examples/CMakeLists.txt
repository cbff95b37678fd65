if(ACCY_EXAMPLE_ARCHITECTURES)
  set(ACCY_TEST_ARCHITECTURES ${ACCY_EXAMPLE_ARCHITECTURES})
endif()

# A program, and a bundle whose path it gets as BUNDLE_PATH. It links nothing of accy but the loader.
function(add_example name)
  accy_add_bundle(${name}_kernels MANIFEST "${CMAKE_CURRENT_SOURCE_DIR}/${name}/kernels.yaml"
    ARCHITECTURES ${ACCY_TEST_ARCHITECTURES} OPTIONS ${ACCY_TEST_OPTIONS})
  add_executable(${name} ${name}/main.cpp)
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE ${name}_kernels accy_data)
  target_compile_definitions(${name} PRIVATE "BUNDLE_PATH=\"${CMAKE_CURRENT_BINARY_DIR}/${name}_kernels.accy\"")
  target_compile_options(${name} PRIVATE -ffp-contract=off)  # the references round as the kernels do
endfunction()

# Checks an example on its own input, and on each of the data folder's files that match a pattern.
function(add_checked_example name)
  add_example(${name})
  add_test(NAME example.${name} COMMAND ${name} --check)
  if(ACCY_DATA_DIR AND ARGN)
    file(GLOB files "${ACCY_DATA_DIR}/${ARGN}")
    foreach(file IN LISTS files)
      cmake_path(GET file STEM input)
      add_test(NAME example.${name}.${input} COMMAND ${name} "${file}" --check)
    endforeach()
  endif()
endfunction()

add_example(quickstart)
add_test(NAME example.quickstart COMMAND quickstart quickstart_kernels.accy)
set_tests_properties(example.quickstart PROPERTIES PASS_REGULAR_EXPRESSION ": 1 3 2 1\n$")

add_checked_example(pagerank "matrices/*.mtx")
if(ACCY_CUDA_ROOT)  # for its own kernels
  add_checked_example(conjugate_gradient "matrices/bcsstk13.mtx")
else()
  add_skipped_tests(example.conjugate_gradient)
endif()
add_checked_example(density "points/*.txt")
add_checked_example(group_by "matrices/wiki-Vote.mtx")
add_checked_example(monte_carlo)

# Examples with kernels of their own bring their own rules.
if(NOT ACCY_CUDA_ROOT)
  add_skipped_tests(example.cuda_runtime example.lennard_jones example.reduction)
  return()
endif()
set(TUTORIAL_ARCHITECTURES ${ACCY_TEST_ARCHITECTURES})
file(GLOB others CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(other IN LISTS others)
  cmake_path(GET other PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
