#pragma once

#include "derive/family_scope.hpp"

namespace accy::generator {

// Each sets one of the entry's plans, and says what must be compiled for it.
void derive_kernel_plan(const FamilyScope& current, const DeriveContext& context, DerivedEntry& derived);
Code derive_native_plan(const FamilyScope& current, const NativeFunction& function, const DeriveContext& context,
                        schema::EntryT& entry);

}  // namespace accy::generator
