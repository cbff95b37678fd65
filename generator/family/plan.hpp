#pragma once

#include "family/call.hpp"

namespace accy::generator {

// Each sets one of the entry's plans, and says what must be compiled for it.
void derive_kernel_plan(const FamilyCall& call, const DeriveContext& context, DerivedEntry& derived);
Code derive_native_plan(const FamilyCall& call, const NativeFunction& function, const DeriveContext& context,
                        schema::EntryT& entry);

}  // namespace accy::generator
