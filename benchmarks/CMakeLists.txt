find_package(nlohmann_json REQUIRED)

add_library(accy_bench_report STATIC
  harness/chart.cpp harness/report.cpp harness/results.cpp harness/table.cpp harness/timing.cpp)
target_include_directories(accy_bench_report PUBLIC harness)
target_link_libraries(accy_bench_report PRIVATE nlohmann_json::nlohmann_json)

add_library(accy_bench_commands STATIC harness/commands.cpp)
target_link_libraries(accy_bench_commands PUBLIC accy_generator_core)
target_compile_definitions(accy_bench_commands PUBLIC "ACCY_PROGRAM=\"$<TARGET_FILE:accy>\"")
add_dependencies(accy_bench_commands accy)

add_executable(benchmark_table harness/table_main.cpp)
target_link_libraries(benchmark_table PRIVATE accy_bench_report)

add_library(accy_bench_rows OBJECT harness/main.cpp harness/row.cpp)
target_link_libraries(accy_bench_rows PUBLIC accy_bench_report accy_data)

include(peers.cmake)
add_library(accy_bench_cpu STATIC harness/cpu_backend.cpp)
target_link_libraries(accy_bench_cpu PUBLIC accy_bench_rows accy_cpu_peers)

set(cuda_architectures ${ACCY_TEST_ARCHITECTURES})
list(FILTER cuda_architectures INCLUDE REGEX "^(sm|compute)_")
if(cuda_architectures AND NOT EXISTS "${ACCY_CUDA_INCLUDE_DIR}/cusparse.h")
  message(STATUS "The GPU benchmarks are left out, since their peers need the whole CUDA Toolkit")
  set(cuda_architectures "")
endif()
if(cuda_architectures)
  # The peers get the first of accy's architectures, with its PTX.
  list(GET cuda_architectures 0 first)
  string(REGEX REPLACE "^[a-z]+_" "" CMAKE_CUDA_ARCHITECTURES "${first}")
  set(CMAKE_CUDA_COMPILER "${ACCY_CUDA_ROOT}/bin/nvcc" CACHE FILEPATH "CUDA compiler")
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 17)  # CMake knows 20 only from 3.25.2
  find_package(CUDAToolkit REQUIRED)

  add_library(accy_bench_gpu STATIC harness/gpu_backend.cu)
  target_link_libraries(accy_bench_gpu PUBLIC accy_bench_rows CUDA::cudart_static)
endif()

add_custom_target(host_benchmarks)
add_custom_target(gpu_benchmarks)
add_dependencies(host_benchmarks benchmark_table)
add_dependencies(gpu_benchmarks benchmark_table)

# Makes bench_CATEGORY_SIDE from the remaining arguments, with a bundle for `architectures`.
function(add_benchmark category side architectures)
  set(program bench_${category}_${side})
  accy_add_bundle(${program}_kernels MANIFEST "${CMAKE_CURRENT_SOURCE_DIR}/${category}/kernels.yaml"
    ARCHITECTURES ${architectures} OPTIONS ${ACCY_TEST_OPTIONS})
  add_executable(${program} ${ARGN})
  target_link_libraries(${program} PRIVATE accy_bench_${side} accy_bench_rows ${program}_kernels)
endfunction()

file(GLOB categories CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
if(NOT ACCY_CUDA_ROOT)
  list(REMOVE_ITEM categories emulated)
endif()
foreach(category IN LISTS categories)
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}/${category}")
  file(GLOB own_rules CONFIGURE_DEPENDS "${folder}/CMakeLists.txt")
  file(GLOB cpu_sources CONFIGURE_DEPENDS "${folder}/cpu.cpp")
  file(GLOB gpu_sources CONFIGURE_DEPENDS "${folder}/gpu.cpp" "${folder}/peers.cu")
  if(own_rules)
    add_subdirectory(${category})
    if(TARGET bench_${category})
      add_dependencies(host_benchmarks bench_${category})
    endif()
    continue()
  endif()
  if(cpu_sources)
    add_benchmark(${category} cpu cpu ${cpu_sources})
    add_dependencies(host_benchmarks bench_${category}_cpu)
  endif()
  if(gpu_sources AND cuda_architectures)
    add_benchmark(${category} gpu "${cuda_architectures}" ${gpu_sources})
    add_dependencies(gpu_benchmarks bench_${category}_gpu)
  endif()
endforeach()

if(TARGET bench_emulated_cpu)
  target_sources(bench_emulated_cpu PRIVATE emulated/jobs.cpp emulated/opencl.cpp)
  target_compile_options(bench_emulated_cpu PRIVATE -fno-math-errno)
  target_compile_definitions(bench_emulated_cpu PRIVATE "ACCY_KERNELS_FILE=\"${CMAKE_CURRENT_SOURCE_DIR}/emulated/kernels.cu\"")
endif()

# Each program links only its own peers, so a library that the GPU machine lacks costs one category.
if(cuda_architectures)
  target_link_libraries(bench_random_gpu PRIVATE CUDA::curand accy_peer_RANDOM123)
  target_link_libraries(bench_sparse_gpu PRIVATE CUDA::cusparse)
endif()

if(BUILD_TESTING AND NOT ACCY_CUDA_ROOT)
  add_skipped_tests(benchmark_harness)
elseif(BUILD_TESTING)
  accy_add_bundle(harness_test_kernels MANIFEST launch/kernels.yaml ARCHITECTURES emulator)
  add_executable(harness_test harness/test/rows.cpp)
  target_link_libraries(harness_test PRIVATE accy_bench_rows harness_test_kernels)
  add_dependencies(host_benchmarks harness_test)
  add_test(NAME benchmark_harness COMMAND sh -c [["$0" | diff "$1" -]] $<TARGET_FILE:harness_test>
    "${CMAKE_CURRENT_SOURCE_DIR}/harness/test/expected.md")
endif()
