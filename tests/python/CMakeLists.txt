if(NOT ACCY_BUILD_PYTHON OR NOT ACCY_CUDA_ROOT)
  add_skipped_tests(python)
  return()
endif()

accy_add_bundle(python_kernels MANIFEST kernels.yaml ARCHITECTURES cpu OPTIONS --cpu-levels=baseline)
accy_add_bundle(python_affine MANIFEST affine.yaml ARCHITECTURES cpu emulator sm_90 OPTIONS --cpu-levels=baseline)

add_library(python_stand_in_probe MODULE stand_in_probe.cpp)
target_link_libraries(python_stand_in_probe PRIVATE loader_stand_in_driver)
target_compile_options(python_stand_in_probe PRIVATE -O0)

set(environment
  "ACCY_TEST_BUNDLES=${CMAKE_CURRENT_BINARY_DIR}"
  "ACCY_TEST_PROBE=$<TARGET_FILE:python_stand_in_probe>"
  "ACCY_TEST_COMMANDS_BUNDLE=$<TARGET_PROPERTY:commands,ACCY_BUNDLE>"
  "ACCY_DATA_DIR=${ACCY_DATA_DIR}"
  "CUDA_HOME=${ACCY_CUDA_ROOT}"
  "CXX=${CMAKE_CXX_COMPILER}")

# Each file has a process to itself, since test_cuda.py replaces the CUDA driver.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  string(REPLACE test_ python. name "${name}")
  add_test(NAME ${name} COMMAND ${accy_python_command} -m pytest -q "${file}")
  # pytest gives 5 if it skipped the whole file.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 5)
endforeach()

add_test(NAME python.install COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install.sh")
set_tests_properties(python.install PROPERTIES
  ENVIRONMENT "ACCY_DATA_DIR=${ACCY_DATA_DIR}" LABELS slow SKIP_RETURN_CODE 77 TIMEOUT 3600)
