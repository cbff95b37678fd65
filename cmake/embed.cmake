# cmake -Dbundle=FILE -Dprefix=NAME -Dsource=FILE -P embed.cmake
# Writes the source that embeds a bundle. A compiler cache does not see what the assembler includes, so the source holds
# the bundle's hash, in a string, which preprocessing keeps.
file(SHA256 "${bundle}" hash)
set(path "${bundle}")
foreach(language IN ITEMS assembler C)
  string(REPLACE "\\" "\\\\" path "${path}")
  string(REPLACE "\"" "\\\"" path "${path}")
endforeach()
configure_file("${CMAKE_CURRENT_LIST_DIR}/embed.c.in" "${source}" @ONLY)
# Or Make would run this again in every build after the bundle was rewritten with the same bytes.
file(TOUCH "${source}")
