include(../../tests/loader/support/support.cmake)

# Only the entries' metadata is used, so the quickest architecture to compile will do.
set(architecture emulator)
if(ACCY_CUDA_ROOT)
  set(architecture sm_90)
endif()
accy_add_bundle(bench_loader_kernels MANIFEST kernels.yaml ARCHITECTURES ${architecture})

add_executable(bench_loader main.cpp)
# In a static link, the drafts' unoptimised copies of FlatBuffers' inline functions would replace the loader's.
target_link_libraries(bench_loader PRIVATE accy::loader_shared accy_bench_report loader_drafts loader_idle_driver)
add_dependencies(bench_loader bench_loader_kernels_bundle)

set(stripped "${CMAKE_CURRENT_BINARY_DIR}/libaccy.stripped")
add_custom_command(OUTPUT "${stripped}" COMMAND "${CMAKE_STRIP}" -o "${stripped}" $<TARGET_FILE:accy_loader_shared>
  DEPENDS accy_loader_shared VERBATIM)
target_sources(bench_loader PRIVATE "${stripped}")
target_compile_definitions(bench_loader PRIVATE "FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\"")
