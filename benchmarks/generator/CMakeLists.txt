if(ACCY_CUDA_ROOT)
  add_executable(bench_generator main.cpp)
  target_link_libraries(bench_generator PRIVATE accy_bench_report accy_bench_commands)
  target_compile_definitions(bench_generator PRIVATE
    "NVCC=\"${ACCY_CUDA_ROOT}/bin/nvcc\"" "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
  target_compile_options(bench_generator PRIVATE -O1)
endif()
