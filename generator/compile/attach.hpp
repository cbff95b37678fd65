#pragma once

#include "compile/compiler.hpp"

namespace accy::generator {

// Gives the entries their images and their steps' symbols, and removes the entries of other shards.
void attach_code(Compilation compilation, Contents& contents);

}  // namespace accy::generator
