// A family's `source`: CUDA files to link together, or ready code for several architectures.
#pragma once

#include "model/family.hpp"

namespace accy::generator {

inline bool is_ready_code(std::string_view path) { return path.ends_with(".ptx") || path.ends_with(".cubin"); }

void read_sources(const NodePtr& node, Family& family);

}  // namespace accy::generator
