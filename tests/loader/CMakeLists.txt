include(support/support.cmake)

add_library(loader_test_image MODULE support/image.c)
target_include_directories(loader_test_image PRIVATE "${PROJECT_SOURCE_DIR}/loader/include")

add_library(loader_fixture OBJECT support/fixture.cpp)
target_link_libraries(loader_fixture PUBLIC loader_drafts accy_test_main Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(loader_fixture PRIVATE ACCY_TEST_IMAGE="$<TARGET_FILE:loader_test_image>")
target_compile_options(loader_fixture PUBLIC -O0)
# The test image calls back into the program.
target_link_options(loader_fixture INTERFACE LINKER:--export-dynamic-symbol=accy_test_forward)

function(add_loader_test name)
  add_executable(${name} ${ARGN})
  accy_unity_by_folder(${name})
  target_link_libraries(${name} PRIVATE loader_fixture)
  add_dependencies(${name} loader_test_image)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endfunction()

add_loader_test(loader_tests bundle_test.cpp call_test.cpp fallback_test.cpp host_test.cpp resolve_test.cpp
  shapes_test.cpp)
add_library(loader_fast_math_image MODULE support/image.c fast_math_image.c)
target_include_directories(loader_fast_math_image PRIVATE "${PROJECT_SOURCE_DIR}/loader/include")
target_link_libraries(loader_fast_math_image PRIVATE m)
add_loader_test(loader_process_tests cpu_allowance_test.cpp process_test.cpp)
add_dependencies(loader_process_tests loader_fast_math_image)
target_compile_definitions(loader_process_tests PRIVATE ACCY_FAST_MATH_IMAGE="$<TARGET_FILE:loader_fast_math_image>")
add_loader_test(loader_thread_tests thread_test.cpp)
add_loader_test(loader_memory_tests memory_test.cpp)
target_link_libraries(loader_thread_tests PRIVATE loader_idle_driver)
target_link_libraries(loader_memory_tests PRIVATE loader_idle_driver)
set_tests_properties(loader_thread_tests PROPERTIES LABELS threads)

add_test(NAME loader_shared_library COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DREADELF=${CMAKE_READELF}"
  "-DLIBRARY=$<TARGET_FILE:accy_loader_shared>" "-DHEADER=${PROJECT_SOURCE_DIR}/loader/include/accy/accy.h"
  -P "${CMAKE_CURRENT_SOURCE_DIR}/shared_library.cmake")

add_test(NAME loader_size COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/size.sh" "$<CONFIG>" "${CMAKE_STRIP}"
  "$<TARGET_FILE:accy_loader_shared>" "${CMAKE_CURRENT_BINARY_DIR}/libaccy.stripped")
set_tests_properties(loader_size PROPERTIES SKIP_RETURN_CODE 77)

add_executable(loader_open_device open_device.c)
set_target_properties(loader_open_device PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(loader_open_device PRIVATE accy::loader)

# Runs the C program with the libcuda.so.1 of that folder.
function(add_driver_test name advice)
  add_test(NAME ${name} COMMAND loader_open_device)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/drivers/${name}"
    PASS_REGULAR_EXPRESSION "^status 6: .*${advice}.*\nauto chose cpu\n$")
endfunction()

file(WRITE "${PROJECT_BINARY_DIR}/drivers/loader_missing_driver/libcuda.so.1" "")  # hides any real one
add_driver_test(loader_missing_driver "install the NVIDIA driver")
add_driver(loader_ancient_driver drivers/ancient.c)
add_driver_test(loader_ancient_driver "too old")

if(NOT ACCY_CUDA_ROOT)
  add_skipped_tests(loader_binding loader_cuda_tests)
  return()
endif()

accy_add_bundle(loader_binding_kernels MANIFEST binding/kernels.yaml ARCHITECTURES emulator)
add_executable(loader_binding binding/binding_test.c)
target_link_libraries(loader_binding PRIVATE accy::loader)
add_dependencies(loader_binding loader_binding_kernels_bundle)
add_test(NAME loader_binding COMMAND loader_binding "$<TARGET_PROPERTY:loader_binding_kernels,ACCY_BUNDLE>")

add_driver(loader_stand_in_driver drivers/stand_in/devices.cpp drivers/stand_in/kernels.cpp
  drivers/stand_in/memory.cpp drivers/stand_in/model.cpp drivers/stand_in/streams.cpp)
accy_unity_by_folder(loader_stand_in_driver)
target_include_directories(loader_stand_in_driver SYSTEM PUBLIC "${ACCY_CUDA_INCLUDE_DIR}")
# The loader calls it through its own declarations, as it does the real driver, which has no type checks built in.
target_compile_options(loader_stand_in_driver PRIVATE -O0 "$<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>")
accy_add_bundle(loader_generated MANIFEST generated/kernels.yaml ARCHITECTURES sm_90 compute_75)
add_loader_test(loader_cuda_tests cuda_streams_test.cpp cuda_test.cpp generated_test.cpp gpu_resolve_test.cpp)
target_link_libraries(loader_cuda_tests PRIVATE loader_stand_in_driver loader_generated)
target_compile_definitions(loader_cuda_tests PRIVATE
  ACCY_GENERATED_BUNDLE="$<TARGET_PROPERTY:loader_generated,ACCY_BUNDLE>")

find_file(ACCY_CUDA_STUB libcuda.so PATHS "${ACCY_CUDA_INCLUDE_DIR}/.." PATH_SUFFIXES lib/stubs lib64/stubs NO_DEFAULT_PATH)
if(ACCY_CUDA_STUB)
  configure_file("${ACCY_CUDA_STUB}" "${PROJECT_BINARY_DIR}/drivers/loader_stub_driver/libcuda.so.1" COPYONLY)
  add_driver_test(loader_stub_driver "toolkit's stub")
endif()
