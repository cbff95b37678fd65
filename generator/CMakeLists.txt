find_package(CLI11 CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(Threads REQUIRED)
# elfutils, which has no CMake package.
find_path(ACCY_LIBDW_INCLUDE_DIR elfutils/libdw.h REQUIRED)
find_library(ACCY_LIBDW dw REQUIRED)
find_library(ACCY_LIBELF elf REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS */*.cpp)
add_library(accy_generator_core STATIC ${sources})
accy_unity_by_folder(accy_generator_core)
target_include_directories(accy_generator_core PUBLIC . ../emulator/include)
target_include_directories(accy_generator_core SYSTEM PRIVATE "${ACCY_LIBDW_INCLUDE_DIR}")
target_link_libraries(accy_generator_core
  PUBLIC accy_loader accy_schema Threads::Threads
  PRIVATE Iconv::Iconv nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS} "${ACCY_LIBDW}" "${ACCY_LIBELF}"
    "$<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>")

add_executable(accy main.cpp)
add_executable(accy::accy ALIAS accy)
target_link_libraries(accy PRIVATE accy_generator_core CLI11::CLI11)
# The generator's time goes to compilers and files, so it is built for a short build.
foreach(target accy accy_generator_core)
  target_compile_options(${target} PRIVATE "$<$<CONFIG:Release>:-O1>")
endforeach()
