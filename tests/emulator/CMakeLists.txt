# These tests compile kernels directly with the emulator's prelude and runtime, with no generator or loader between.
find_package(Boost CONFIG REQUIRED)
find_library(ACCY_BOOST_CONTEXT NAMES libboost_context.a boost_context REQUIRED)

file(GLOB runtime_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/emulator/*.cpp")
add_library(emulator_runtime STATIC ${runtime_sources})
target_include_directories(emulator_runtime PUBLIC
  "${PROJECT_SOURCE_DIR}/emulator/include" "${PROJECT_SOURCE_DIR}/loader/include")
target_compile_options(emulator_runtime PUBLIC
  -O1 -fPIC -fvisibility=hidden -fno-strict-aliasing -ffp-contract=off -ffunction-sections -fstack-clash-protection)
target_link_libraries(emulator_runtime PUBLIC Boost::headers "${ACCY_BOOST_CONTEXT}" Threads::Threads)

add_library(emulator_image MODULE image.cpp)
target_link_libraries(emulator_image PRIVATE emulator_runtime)
target_link_options(emulator_image PRIVATE LINKER:--gc-sections LINKER:--defsym=staged=accy_dynamic_shared)

add_library(emulator_launcher STATIC launcher.cpp)
target_link_libraries(emulator_launcher PUBLIC emulator_runtime accy_test_main ${CMAKE_DL_LIBS})

# A program may have only one translation unit of kernels.
foreach(name synchronization faults intrinsics)
  add_executable(emulator_${name} ${name}.cpp)
  target_link_libraries(emulator_${name} PRIVATE emulator_launcher)
  add_test(NAME emulator_${name} COMMAND emulator_${name})
endforeach()
target_compile_definitions(emulator_faults PRIVATE ACCY_IMAGE="$<TARGET_FILE:emulator_image>")
add_dependencies(emulator_faults emulator_image)
