find_package(Threads REQUIRED)
find_path(ACCY_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Each group includes only from itself and those before it.
add_library(accy_loader_objects OBJECT
  src/base/error.cpp src/base/processor.cpp src/base/sync.cpp src/base/text.cpp src/base/types.cpp
  src/bundle/bundle.cpp src/bundle/images.cpp src/bundle/storage.cpp src/bundle/validate.cpp src/bundle/verify.cpp
  src/launch/plan.cpp src/launch/plan_check.cpp src/launch/program.cpp src/launch/refusal.cpp
    src/launch/shapes.cpp src/launch/signature.cpp src/launch/workspaces.cpp
  src/resolve/candidates.cpp src/resolve/explanation.cpp src/resolve/operation.cpp src/resolve/selector.cpp
    src/resolve/selector_cache.cpp
  src/cuda/device.cpp src/cuda/driver.cpp src/cuda/module.cpp src/cuda/timer.cpp src/cuda/variables.cpp
  src/host/cpu_allowance.cpp src/host/device.cpp src/host/library.cpp src/host/pool.cpp
  src/api/device.cpp src/api/kernel.cpp src/api/signature.cpp)
set_target_properties(accy_loader_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(accy_loader_objects PRIVATE include src)
target_include_directories(accy_loader_objects SYSTEM PRIVATE "${ACCY_XXHASH_INCLUDE_DIR}")
target_compile_definitions(accy_loader_objects PRIVATE ACCY_VERSION="${PROJECT_VERSION}")
# With -O3 the library is larger, and a launch no faster.
target_compile_options(accy_loader_objects PRIVATE -ffunction-sections -fdata-sections "$<$<CONFIG:Release>:-O2>")
# GCC would copy the code of strings, vectors and FlatBuffers' verifier into every caller, move each function's
# failures into a second function with unwind tables of its own, and pad each function and branch.
target_compile_options(accy_loader_objects PRIVATE
  "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-finline-limit=30;-fno-reorder-blocks-and-partition;-falign-functions=1;-falign-jumps=1>")
target_link_libraries(accy_loader_objects PRIVATE accy_schema)
accy_unity_by_folder(accy_loader_objects)

add_library(accy_loader STATIC $<TARGET_OBJECTS:accy_loader_objects>)
add_library(accy_loader_shared SHARED $<TARGET_OBJECTS:accy_loader_objects>)
foreach(name loader loader_shared)
  add_library(accy::${name} ALIAS accy_${name})
  set_target_properties(accy_${name} PROPERTIES OUTPUT_NAME accy EXPORT_NAME ${name})
  target_include_directories(accy_${name} PUBLIC
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(accy_${name} PRIVATE ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})
endforeach()

# The C compiler's driver does not add the C++ runtime.
target_link_libraries(accy_loader INTERFACE "$<$<LINK_LANGUAGE:C>:stdc++>" "$<$<LINK_LANGUAGE:C>:m>")

# nodelete: a device that is still open at dlclose has threads that run this library's code.
set(version_script "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(accy_loader_shared PRIVATE
  "LINKER:--version-script=${version_script}" LINKER:--gc-sections LINKER:-z,nodelete)
set_target_properties(accy_loader_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS "${version_script}")
