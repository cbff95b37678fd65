# A wheel holds the component `generator`, and all that it needs but the C and C++ runtimes and the compilers.
install(TARGETS accy_python LIBRARY DESTINATION . COMPONENT python)

# The built-in families' CPU code includes these.
find_path(ACCY_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
install(DIRECTORY "${ACCY_HIGHWAY_INCLUDE_DIR}/hwy" DESTINATION share/accy/include COMPONENT python
  PATTERN contrib EXCLUDE PATTERN tests EXCLUDE)

# Unlike a RUNPATH, an RPATH serves the libraries' own libraries too.
set_target_properties(accy PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_property(TARGET accy APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:accy>" RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
  # A wheel has no links, so each goes in under the name that the program asks for.
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH "${library}" file)
    file(INSTALL "${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib" RENAME "${name}" TYPE FILE)
  endforeach()]] COMPONENT python)
