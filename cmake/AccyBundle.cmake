include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

set(ACCY_GENERATOR "" CACHE FILEPATH "An accy program that runs on this machine, for cross builds")

#[[
accy_add_bundle(NAME MANIFEST file... [EMBED] [ARCHITECTURES name...] [NAMESPACE name] [TUNING file]
                [LINK_LIBRARIES target...] [OPTIONS flag...])

Builds NAME.accy in the current binary folder. Linking to the target NAME brings the loader, NAME.h and NAME.hpp.
Your own families are compiled with the include folders, definitions and C++ standard of LINK_LIBRARIES.
#]]
function(accy_add_bundle name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED" "NAMESPACE;TUNING" "MANIFEST;ARCHITECTURES;LINK_LIBRARIES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_MANIFEST)
    message(FATAL_ERROR "accy_add_bundle(${name}) takes MANIFEST file... [EMBED] [ARCHITECTURES name...] "
      "[NAMESPACE name] [TUNING file] [LINK_LIBRARIES target...] [OPTIONS flag...], not: ${ARGN}")
  endif()
  _accy_generator(program)

  set(inputs "")
  set(folders "")
  foreach(manifest IN LISTS arg_MANIFEST)
    cmake_path(ABSOLUTE_PATH manifest NORMALIZE)
    cmake_path(GET manifest PARENT_PATH folder)
    list(APPEND inputs "${manifest}")
    list(APPEND folders "${folder}")
  endforeach()
  set(flags ${inputs})
  if(arg_TUNING)
    cmake_path(ABSOLUTE_PATH arg_TUNING NORMALIZE)
    list(APPEND inputs "${arg_TUNING}")
    list(APPEND flags --tuning "${arg_TUNING}")
  endif()
  foreach(architecture IN LISTS arg_ARCHITECTURES)
    list(APPEND flags --arch "${architecture}")
  endforeach()
  if(NOT arg_NAMESPACE)
    string(MAKE_C_IDENTIFIER "${name}" arg_NAMESPACE)
  endif()
  _accy_toolchain_flags(flags)
  _accy_environment(environment)

  set(bundle "${CMAKE_CURRENT_BINARY_DIR}/${name}.accy")
  set(own_folder "${CMAKE_CURRENT_BINARY_DIR}/${name}_accy")
  set(headers "${own_folder}/${name}.h" "${own_folder}/${name}.hpp")
  if(arg_LINK_LIBRARIES)
    _accy_project_file(${name}_accy_project "${own_folder}" project_file ${arg_LINK_LIBRARIES})
    list(APPEND inputs "${project_file}")
    list(APPEND flags --project-flags "${project_file}")
  endif()
  set(forget_old_dependencies "")
  if(CMAKE_GENERATOR MATCHES Makefiles)
    # CMake keeps every name that the depfile ever had, and Make then reruns for ever once one is deleted.
    set(forget_old_dependencies COMMAND "${CMAKE_COMMAND}" -E rm -f
      "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}_bundle.dir/compiler_depend.internal")
  endif()
  add_custom_command(
    OUTPUT "${bundle}" ${headers}
    COMMAND "${CMAKE_COMMAND}" -E env ${environment}
      "${program}" build ${flags} ${arg_OPTIONS} -o "${bundle}" --namespace "${arg_NAMESPACE}"
      --header "${own_folder}/${name}.h" --header "${own_folder}/${name}.hpp" --depfile "${own_folder}/${name}.d"
    ${forget_old_dependencies}
    DEPENDS ${inputs} "${program}"
    DEPFILE "${own_folder}/${name}.d"
    COMMENT "Building the bundle ${name}.accy"
    VERBATIM)
  add_custom_target(${name}_bundle ALL DEPENDS "${bundle}" ${headers})

  if(arg_EMBED)
    _accy_embed(${name} "${bundle}" "${arg_NAMESPACE}" "${own_folder}")
  else()
    add_library(${name} INTERFACE)
  endif()
  add_dependencies(${name} ${name}_bundle)
  target_link_libraries(${name} INTERFACE accy::loader)
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${name} INTERFACE cxx_std_17)
  endif()
  # The headers include those of a family's structs by their path from the manifest.
  list(REMOVE_DUPLICATES folders)
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${own_folder};${folders}>")
  if(arg_LINK_LIBRARIES)
    _accy_link_project(${name} ${name}_accy_project ${arg_LINK_LIBRARIES})
  endif()
  set_target_properties(${name} PROPERTIES ACCY_BUNDLE "${bundle}")
endfunction()

function(_accy_generator out_program)
  if(ACCY_GENERATOR)
    set(program "${ACCY_GENERATOR}")
  elseif(NOT TARGET accy::accy)
    message(FATAL_ERROR "accy_add_bundle needs the accy program. Install it, or name one in ACCY_GENERATOR.")
  else()
    get_target_property(imported accy::accy IMPORTED)
    if(CMAKE_CROSSCOMPILING AND NOT imported)
      message(FATAL_ERROR "A cross build needs an accy program for this machine. Name it in ACCY_GENERATOR.")
    endif()
    set(program "$<TARGET_FILE:accy::accy>")
  endif()
  set(${out_program} "${program}" PARENT_SCOPE)
endfunction()

function(_accy_environment out_variables)
  set(variables "")
  # When accy is built from source, its families come from that source, whichever program reads them.
  get_property(resources GLOBAL PROPERTY ACCY_RESOURCES)
  if(resources)
    list(APPEND variables "ACCY_RESOURCES=${resources}")
  endif()
  # Host images are built for the machine that the project is built for. It may be several words, such as "ccache g++".
  if(CMAKE_CXX_COMPILER)
    string(STRIP "${CMAKE_CXX_COMPILER} ${CMAKE_CXX_COMPILER_ARG1}" compiler)
    list(APPEND variables "CXX=${compiler}")
  endif()
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND variables "CUDAHOSTCXX=${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  set(${out_variables} ${variables} PARENT_SCOPE)
endfunction()

# Writes what the targets ask of code that links them to a file, a flag to a line. A command line could not take values
# that depend on $<COMPILE_LANGUAGE>.
function(_accy_project_file interface folder out_file)
  add_library(${interface} INTERFACE)
  target_link_libraries(${interface} INTERFACE ${ARGN})
  set(includes "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:${interface},INTERFACE_INCLUDE_DIRECTORIES>>")
  set(macros "$<TARGET_PROPERTY:${interface},INTERFACE_COMPILE_DEFINITIONS>")
  set(features "$<TARGET_PROPERTY:${interface},INTERFACE_COMPILE_FEATURES>")

  set(stated ${CMAKE_CUDA_STANDARD})
  foreach(property IN ITEMS CXX_STANDARD CUDA_STANDARD)
    foreach(library IN LISTS ARGN)
      if(TARGET ${library} AND (property STREQUAL CUDA_STANDARD OR NOT stated))
        get_target_property(standard ${library} ${property})
        if(standard)
          set(stated ${standard})
        endif()
      endif()
    endforeach()
  endforeach()
  # A feature is a least standard, and nvcc's own is C++17. accy's checks need C++14.
  set(standard "$<$<BOOL:$<FILTER:${features},INCLUDE,(cxx|cuda)_std_1>>:17>")
  if(stated MATCHES "^(98|03|11|14)$")
    set(standard "$<IF:$<BOOL:$<FILTER:${features},INCLUDE,(cxx|cuda)_std_17>>,17,14>")
  elseif(stated MATCHES "^17$")
    set(standard 17)
  elseif(stated)
    set(standard "")
  endif()
  set(standard "$<$<NOT:$<BOOL:$<FILTER:${features},INCLUDE,(cxx|cuda)_std_2>>>:${standard}>")

  file(GENERATE OUTPUT "${folder}/project-$<CONFIG>-$<COMPILE_LANGUAGE>.txt" CONTENT
"$<$<BOOL:${includes}>:-I$<JOIN:${includes},\n-I>\n>\
$<$<NOT:$<STREQUAL:${macros},>>:-D$<JOIN:${macros},\n-D>\n>\
$<$<BOOL:${standard}>:--cuda-option=-std=c++${standard}\n>"
    TARGET ${interface})
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  foreach(language IN ITEMS C CXX CUDA)
    if(language IN_LIST languages)
      set(${out_file} "${folder}/project-$<CONFIG>-${language}.txt" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# The kernels may include headers that the build makes. The application needs the folders for a struct's header.
function(_accy_link_project name interface)
  foreach(library IN LISTS ARGN)
    if(TARGET ${library})
      get_target_property(makers ${library} MANUALLY_ADDED_DEPENDENCIES)
      if(makers)
        add_dependencies(${name}_bundle ${makers})
      endif()
    endif()
  endforeach()
  foreach(property IN ITEMS INTERFACE_INCLUDE_DIRECTORIES INTERFACE_COMPILE_DEFINITIONS)
    set_property(TARGET ${name} APPEND PROPERTY ${property}
      "$<BUILD_INTERFACE:$<TARGET_PROPERTY:${interface},${property}>>")
  endforeach()
endfunction()

function(_accy_toolchain_flags list)
  set(added "")
  if(CMAKE_SYSROOT)
    list(APPEND added "--host-option=--sysroot=${CMAKE_SYSROOT}")
  endif()
  if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
    list(APPEND added "--host-option=--target=${CMAKE_CXX_COMPILER_TARGET}")
  endif()
  # The toolkit that the project named, else the one that it compiles CUDA with, else the one that it found.
  if(CUDAToolkit_ROOT)
    list(APPEND added --cuda-root "${CUDAToolkit_ROOT}")
  elseif(CMAKE_CUDA_COMPILER_TOOLKIT_ROOT AND EXISTS "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/bin/fatbinary")
    list(APPEND added --cuda-root "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
  elseif(CUDAToolkit_BIN_DIR AND EXISTS "${CUDAToolkit_BIN_DIR}/fatbinary")
    list(APPEND added --cuda-root "${CUDAToolkit_BIN_DIR}/..")
  endif()
  set(${list} ${${list}} ${added} PARENT_SCOPE)
endfunction()

# The assembler reads the bundle directly, which is far quicker than compiling it as an array.
function(_accy_embed name bundle namespace folder)
  string(REPLACE "::" "_" prefix "${namespace}")
  set(source "${folder}/${name}.c")
  if(CMAKE_CXX_COMPILER_LOADED)
    string(APPEND source pp)
  endif()
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake")
  add_custom_command(
    OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-Dbundle=${bundle}" "-Dprefix=${prefix}" "-Dsource=${source}" -P "${script}"
    DEPENDS "${bundle}" "${script}"
    COMMENT "Embedding the bundle ${name}.accy"
    VERBATIM)
  add_library(${name} STATIC "${source}")
  # Link-time optimisation does not see symbols that assembly defines.
  set_target_properties(${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name} PRIVATE -fno-lto)
endfunction()
