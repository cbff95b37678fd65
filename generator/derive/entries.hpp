#pragma once

#include "derive/derive.hpp"
#include "model/manifest.hpp"

namespace accy::generator {

// Expands the manifests' sweeps and derives each distinct instance. The entries come in the order of their targets.
std::vector<DerivedEntry> derive_entries(const std::vector<Manifest>& manifests, const DeriveContext& context,
                                         Problems& problems);

}  // namespace accy::generator
