#pragma once

#include "compile/compiled_module.hpp"

namespace accy::generator {

inline constexpr int kFirstCapabilityWithOverlap = 90;

// Fails if an `overlap` step of one of the entries would race with the kernels before it. A step and its predecessor
// can be in different modules.
void check_overlaps(const std::vector<const EntryCode*>& entries, const std::vector<CompiledModule>& compiled);

}  // namespace accy::generator
