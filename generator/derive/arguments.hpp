#pragma once

#include "derive/family_scope.hpp"

namespace accy::generator {

// Adds the instance's arguments to the entry, with their shapes and bounds, and defines them in the scope.
void derive_arguments(const Instance& instance, const DeriveContext& context, FamilyScope& current,
                      schema::EntryT& entry);

// The bytes that the address of a buffer of `type` must be a multiple of.
uint32_t buffer_alignment(const Argument& argument, const Type& type, Scope& scope);

bool may_alias(const Argument& first, const Argument& second);

// Defines the family's arguments in its scope, with each buffer's length by its own shape.
void define_arguments(const std::vector<const Argument*>& declarations, FamilyScope& current);

// The limits that the family puts on an integer or floating-point scalar, as slot bits.
std::pair<int64_t, int64_t> family_bounds(const Argument& argument, const Type& type, Scope& scope);

}  // namespace accy::generator
