find_package(accy CONFIG REQUIRED)

foreach(count IN ITEMS one three)
  accy_add_bundle(${count} MANIFEST ${count}.yaml EMBED)
  accy_add_bundle(inner_${count} MANIFEST ${count}.yaml EMBED NAMESPACE inner)
  add_library(library_${count} SHARED library.c)
  target_compile_definitions(library_${count} PRIVATE "HEADER=\"inner_${count}.h\"" OPEN=library_${count}_open)
  target_link_libraries(library_${count} PRIVATE inner_${count})
endforeach()
