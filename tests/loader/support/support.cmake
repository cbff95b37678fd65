# What the loader's tests, fuzzer and benchmark share.
include_guard(GLOBAL)

# A test double named libcuda.so.1, in a folder of its own. A program that links it finds it with dlopen.
function(add_driver name)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/drivers/${name}")
  target_link_options(${name} INTERFACE LINKER:--no-as-needed)
endfunction()

add_driver(loader_idle_driver
  "${CMAKE_CURRENT_LIST_DIR}/../drivers/idle.cpp" "${CMAKE_CURRENT_LIST_DIR}/../drivers/idle_answers.cpp")
target_include_directories(loader_idle_driver PRIVATE "${PROJECT_SOURCE_DIR}/loader/src")

add_library(loader_drafts STATIC "${CMAKE_CURRENT_LIST_DIR}/draft.cpp")
target_include_directories(loader_drafts PUBLIC "${CMAKE_CURRENT_LIST_DIR}" "${PROJECT_SOURCE_DIR}/loader/src")
target_include_directories(loader_drafts SYSTEM PUBLIC "${ACCY_XXHASH_INCLUDE_DIR}")
target_link_libraries(loader_drafts PUBLIC accy::loader accy_schema)
target_compile_options(loader_drafts PRIVATE -O0)
