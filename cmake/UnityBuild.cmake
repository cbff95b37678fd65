# Compiles each source folder of a target as one unit. Most of a file's time goes to headers and templates that its
# neighbours use too, so this is about three times as fast. The files of a folder must not repeat a private name.
function(accy_unity_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()

  # Nothing builds this twin. It puts each file into compile_commands.json, for editors and clang-tidy.
  if(PROJECT_IS_TOP_LEVEL)
    add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${sources})
    foreach(property IN ITEMS COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
      set_property(TARGET ${target}_files PROPERTY ${property} "$<TARGET_PROPERTY:${target},${property}>")
    endforeach()
  endif()
endfunction()
