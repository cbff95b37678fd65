# The package is put together in this binary folder, where the tests import it. Under pip it is installed too.
set(ACCY_PYTHON_PACKAGES "" CACHE PATH "A folder with Python packages that the interpreter lacks, such as nanobind")
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${ACCY_PYTHON_PACKAGES}:$ENV{PYTHONPATH}"
    "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(accy_python NOMINSIZE PROTECT_STACK NB_SUPPRESS_WARNINGS ${sources})
get_target_property(nanobind_library accy_python LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w "$<$<CONFIG:Release>:-O1>")  # no call of a kernel runs much of it
accy_unity_by_folder(accy_python)
target_link_libraries(accy_python PRIVATE accy::loader accy_schema)
target_compile_options(accy_python PRIVATE "$<$<CONFIG:Release>:-O2>")
# Another extension in the process may have its own copy of the loader.
target_link_options(accy_python PRIVATE LINKER:--exclude-libs,ALL)

set(package "${CMAKE_CURRENT_BINARY_DIR}/accy")
set_target_properties(accy_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "$<1:${package}>")
file(MAKE_DIRECTORY "${package}")
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/accy" accy/*.py*)
foreach(module IN LISTS modules)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/accy/${module}" "${package}/${module}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${package}/bin" SYMBOLIC)

# How the tests and the benchmarks start Python.
set(accy_python_command "${CMAKE_COMMAND}" -E env "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}:${ACCY_PYTHON_PACKAGES}"
  "${Python_EXECUTABLE}" PARENT_SCOPE)

if(SKBUILD)
  include(Wheel.cmake)
endif()
