// What the generator reads from the host compiler's output.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace accy::generator {

std::vector<std::string> undefined_thread_locals(const std::string& object);

// As 100 * major + minor: the newest of the symbol versions that a shared object asks for.
uint32_t oldest_glibc(const std::string& image);

}  // namespace accy::generator
