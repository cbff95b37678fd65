add_library(accy_conformance STATIC
  harness/arena.cpp harness/call.cpp harness/checks.cpp harness/deadline.cpp harness/driver.cpp harness/kernel.cpp
  harness/main.cpp harness/memory.cpp harness/modes.cpp)
accy_unity_by_folder(accy_conformance)
string(REPLACE ";" "," architectures "${ACCY_TEST_ARCHITECTURES}")
target_compile_definitions(accy_conformance PRIVATE "ACCY_TEST_ARCHITECTURES=\"${architectures}\"")
target_include_directories(accy_conformance PUBLIC harness)
target_link_libraries(accy_conformance PUBLIC accy_data accy_test_main PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# One test: a category on one device, in one way of launching. harness/main.cpp defines the runs.
function(add_conformance_run category run)
  add_test(NAME conformance.${category}.${run} COMMAND conformance_${category} ${run})
  set_tests_properties(conformance.${category}.${run} PROPERTIES SKIP_RETURN_CODE 77 LABELS conformance)
  if(ACCY_DATA_DIR)
    set_tests_properties(conformance.${category}.${run} PROPERTIES ENVIRONMENT "ACCY_DATA_DIR=${ACCY_DATA_DIR}")
  endif()
endfunction()

set(runs)
if("emulator" IN_LIST ACCY_TEST_ARCHITECTURES)
  list(APPEND runs emulator emulator_shuffled)
endif()
if("cpu" IN_LIST ACCY_TEST_ARCHITECTURES)
  list(APPEND runs cpu_baseline cpu_avx2 cpu_avx512)
endif()
if(ACCY_TEST_ARCHITECTURES MATCHES "sm_|compute_")
  list(APPEND runs cuda cuda_graph cuda_streams cuda_threads)
endif()
set(ptx_architectures ${ACCY_TEST_ARCHITECTURES})
list(FILTER ptx_architectures INCLUDE REGEX "^compute_")

# These reach code under `#if __CUDA_ARCH__`: integer warp reductions, and SpMM's gathers.
set(differ_on_compute_75 scan sparse spatial)

set(ACCY_TEST_CANDIDATE_SEED "" CACHE STRING "Draws one more tuning candidate of each family for the conformance tests")
add_executable(sample_candidates EXCLUDE_FROM_ALL sample_candidates.cpp)
target_link_libraries(sample_candidates PRIVATE accy_generator_core)
target_compile_options(sample_candidates PRIVATE -O0)

add_custom_target(conformance)
file(GLOB manifests CONFIGURE_DEPENDS */kernels.yaml)
foreach(manifest IN LISTS manifests)
  cmake_path(GET manifest PARENT_PATH folder)
  cmake_path(GET folder FILENAME category)
  # `cpu` alone stands for native code, as with no toolkit. Categories with CUDA source of their own have none.
  if(ACCY_TEST_ARCHITECTURES STREQUAL "cpu" AND NOT EXISTS "${PROJECT_SOURCE_DIR}/families/${category}")
    add_skipped_tests(conformance.${category})
    continue()
  endif()
  set(bundle conformance_${category}_kernels)
  set(sample "")
  if(NOT ACCY_TEST_CANDIDATE_SEED STREQUAL "" AND EXISTS "${PROJECT_SOURCE_DIR}/families/${category}")
    set(sample "${CMAKE_CURRENT_BINARY_DIR}/samples/${category}.yaml")
    file(GLOB family_files "${PROJECT_SOURCE_DIR}/families/${category}/*/family.yaml")
    add_custom_command(OUTPUT "${sample}"
      COMMAND sample_candidates "${manifest}" ${category} ${ACCY_TEST_CANDIDATE_SEED} "${sample}"
      DEPENDS sample_candidates "${manifest}" ${family_files} VERBATIM)
  endif()
  accy_add_bundle(${bundle} MANIFEST "${manifest}" ${sample}
    ARCHITECTURES ${ACCY_TEST_ARCHITECTURES} OPTIONS ${ACCY_TEST_OPTIONS} ${ACCY_CONFORMANCE_OPTIONS})

  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  add_executable(conformance_${category} ${sources})
  accy_unity_by_folder(conformance_${category})
  target_link_libraries(conformance_${category} PRIVATE accy_conformance ${bundle})
  add_dependencies(conformance conformance_${category})
  foreach(run IN LISTS runs)
    add_conformance_run(${category} ${run})
  endforeach()

  if("emulator" IN_LIST ACCY_TEST_ARCHITECTURES AND category IN_LIST differ_on_compute_75)
    accy_add_bundle(${bundle}_75 MANIFEST "${manifest}" ARCHITECTURES emulator
      OPTIONS --emulate compute_75 ${ACCY_TEST_OPTIONS})
    add_dependencies(${bundle}_75_bundle ${bundle}_bundle)  # and so finds the emulator in the cache
    add_dependencies(conformance_${category} ${bundle}_75_bundle)
    add_conformance_run(${category} emulator_75)
  endif()

  if(ptx_architectures)
    accy_add_bundle(${bundle}_ptx MANIFEST "${manifest}" ${sample} ARCHITECTURES ${ptx_architectures})
    add_dependencies(${bundle}_ptx_bundle ${bundle}_bundle)  # and so finds its code in the cache
    add_dependencies(conformance_${category} ${bundle}_ptx_bundle)
    add_conformance_run(${category} cuda_ptx)
  endif()
endforeach()
