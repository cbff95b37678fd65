# Compiles each source folder of a target as one unit. Most of a file's time goes to headers and templates that its
# neighbours use too, so this is about three times as fast. The files of a folder must not repeat a private name.
function(accy_unity_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ACCY_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
