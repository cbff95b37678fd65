#pragma once

#include "family/call.hpp"

namespace accy::generator {

// Adds the instance's arguments to the entry, with their shapes and bounds, and defines them in the call.
void derive_arguments(const Instance& instance, FamilyCall& call, schema::EntryT& entry);

// The limits that the family puts on an integer or floating-point scalar, as slot bits.
std::pair<int64_t, int64_t> family_bounds(const Argument& argument, const Type& type, Scope& scope);

}  // namespace accy::generator
