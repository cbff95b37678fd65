#pragma once

#include "bundle_generated.h"

namespace accy::generator {

// They follow what the slots compute, and not their numbers, so that those of two bundles can be compared.
struct StepHashes {
  uint64_t work;      // which steps run when, and their operands
  uint64_t launches;  // their grids, blocks, shared memory and scratch
};

StepHashes hash_steps(const schema::EntryT& entry);

}  // namespace accy::generator
