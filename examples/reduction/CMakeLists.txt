accy_add_bundle(reduction_kernels MANIFEST kernels.yaml EMBED ARCHITECTURES ${ACCY_TEST_ARCHITECTURES} OPTIONS ${ACCY_TEST_OPTIONS})
add_executable(reduction main.cpp)
target_link_libraries(reduction PRIVATE reduction_kernels)
add_test(NAME example.reduction COMMAND reduction)
