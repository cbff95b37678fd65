// The names and hashes by which an entry is found, tuned and checked.
#pragma once

#include "derive/instance.hpp"

namespace accy::generator {

// Sets the target, the parameters and the distance from the defaults.
void name_entry(const Instance& instance, Scope& scope, schema::EntryT& entry);

// Sets the fingerprints, and the interface and contract hashes, from the entry's arguments.
void fingerprint_entry(const Family& family, const std::vector<const Argument*>& declarations, schema::EntryT& entry);

}  // namespace accy::generator
