add_executable(generator_tests building.cpp cache.cpp cuda.cpp documents.cpp expressions.cpp headers.cpp instances.cpp reference.cpp
  signatures.cpp sparse_parameters.cpp)
target_link_libraries(generator_tests PRIVATE accy_test_support)
target_compile_options(generator_tests PRIVATE -O0)
target_compile_definitions(generator_tests PRIVATE "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\""
  "LOADER_LIBRARY=\"$<TARGET_FILE:accy_loader>\"")

foreach(suite IN ITEMS reading building cache headers cuda)
  if(suite STREQUAL "cuda" AND NOT ACCY_CUDA_ROOT)
    add_test(NAME generator.${suite} COMMAND sh -c "exit 77")
  else()
    add_test(NAME generator.${suite} COMMAND generator_tests --test-suite=${suite})
  endif()
  set_tests_properties(generator.${suite} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "ACCY_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endforeach()
# The first links programs against the plain loader, and the second runs NVIDIA's compilers alone.
set_tests_properties(generator.headers generator.cuda PROPERTIES LABELS slow)
