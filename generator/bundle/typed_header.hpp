#pragma once

#include "bundle/contents.hpp"

namespace accy::generator {

enum class Language { C, Cpp };

// A typed function for each entry, and one that resolves for each set of interchangeable entries. `name_space` is like
// "app::kernels", or empty to follow the bundle's name.
std::string typed_header(const Contents& contents, const std::string& name_space, Language language);

}  // namespace accy::generator
