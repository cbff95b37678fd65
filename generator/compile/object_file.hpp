// What the generator reads from the compilers' ELF files.
#pragma once

#include <cstdint>
#include <string>

namespace accy::generator {

// Whether it is a shared object that can be loaded, and not an object that waits for a linker.
bool is_linked(const std::string& object);

// As 100 * major + minor: the newest of the symbol versions that a shared object asks for.
uint32_t oldest_glibc(const std::string& image);

}  // namespace accy::generator
