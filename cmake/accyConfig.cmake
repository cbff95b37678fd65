if(CMAKE_VERSION VERSION_LESS 3.22)
  set(accy_FOUND FALSE)
  set(accy_NOT_FOUND_MESSAGE "accy needs CMake 3.22 or later")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/accyLoader.cmake")
# The generator is packaged apart, and a program that uses a prebuilt bundle does without it.
include("${CMAKE_CURRENT_LIST_DIR}/accyGenerator.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/AccyBundle.cmake")
