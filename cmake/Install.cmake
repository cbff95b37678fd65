# Three components: `runtime` (the shared loader), `development` (what links to the loader) and `generator`.
include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/accy")

install(TARGETS accy_loader accy_loader_shared EXPORT accyLoader
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  ARCHIVE COMPONENT development)
install(FILES LICENSE DESTINATION share/doc/libaccy${PROJECT_VERSION_MAJOR} COMPONENT runtime)
install(DIRECTORY loader/include/accy TYPE INCLUDE COMPONENT development)
install(EXPORT accyLoader NAMESPACE accy:: DESTINATION "${package_folder}" COMPONENT development)

write_basic_package_version_file(accyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/accyConfig.cmake cmake/AccyBundle.cmake cmake/embed.c.in cmake/embed.cmake
  "${PROJECT_BINARY_DIR}/accyConfigVersion.cmake"
  DESTINATION "${package_folder}" COMPONENT development)

# Paths start from the file's own folder, so that the prefix can be moved.
file(RELATIVE_PATH headers_from_pc "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/accy.pc.in accy.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/accy.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT development)

if(ACCY_BUILD_GENERATOR)
  # The program looks for ../share/accy, so these two folders are fixed.
  install(TARGETS accy EXPORT accyGenerator RUNTIME DESTINATION bin COMPONENT generator)
  install(DIRECTORY families emulator loader/include manifests DESTINATION share/accy COMPONENT generator)
  install(DIRECTORY schemas DESTINATION share/accy COMPONENT generator PATTERN CMakeLists.txt EXCLUDE PATTERN include EXCLUDE)
  install(DIRECTORY docs DESTINATION share/doc/accy COMPONENT generator)
  install(FILES README.md LICENSE DESTINATION share/doc/accy COMPONENT generator)
  install(EXPORT accyGenerator NAMESPACE accy:: DESTINATION "${package_folder}" COMPONENT generator)
  # Libraries outside the system's folders, such as a conda environment's, stay found.
  set_target_properties(accy PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The accy maintainers")
  set(CPACK_PACKAGE_VENDOR "The accy maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "accy builds kernels into bundles, which its loader runs with no CUDA toolkit.")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)

  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME libaccy${PROJECT_VERSION_MAJOR})
  set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
  set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The loader, as a shared library.")
  set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libaccy-dev)
  set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libaccy${PROJECT_VERSION_MAJOR} (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The loader's headers, static library and CMake package.")
  set(CPACK_DEBIAN_GENERATOR_PACKAGE_NAME accy)
  set(CPACK_DEBIAN_GENERATOR_PACKAGE_RECOMMENDS "libaccy-dev (= ${PROJECT_VERSION}), g++, libhwy-dev")
  set(CPACK_DEBIAN_GENERATOR_DESCRIPTION "The generator and the built-in kernel families.")
  include(CPack)
endif()
