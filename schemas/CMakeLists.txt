# The generated header asserts the exact FlatBuffers version, so it is made at build time.
find_program(ACCY_FLATC flatc REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(generated "${PROJECT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/bundle_generated.h"
  COMMAND "${ACCY_FLATC}" --cpp --scoped-enums --gen-object-api -o "${generated}" "${CMAKE_CURRENT_SOURCE_DIR}/bundle.fbs"
  DEPENDS bundle.fbs
  VERBATIM)

# The bundle format: all that the generator, which writes it, shares with the loader, which reads it.
add_library(accy_schema INTERFACE "${generated}/bundle_generated.h")
target_include_directories(accy_schema INTERFACE include)
# Only FlatBuffers' headers are used, so a cross build needs no library for its target.
find_path(ACCY_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
target_include_directories(accy_schema SYSTEM INTERFACE "${generated}" "${ACCY_FLATBUFFERS_INCLUDE_DIR}")
