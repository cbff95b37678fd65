// Joins fatbins with no toolkit.
#pragma once

#include "bundle/contents.hpp"

namespace accy::generator {

// The code of both. It has no name. Fails if they have other code for the same architecture.
Image fatbin_union(const Image& first, const Image& second);

}  // namespace accy::generator
