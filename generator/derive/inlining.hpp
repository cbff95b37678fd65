// Holds a `family` step to the contract of the family that it inlines, as the loader holds a direct call to it.
#pragma once

#include "derive/family_scope.hpp"

namespace accy::generator {

// For Entry.inlined_versions. It ignores conditions, so that interchangeable entries get the same list.
std::vector<std::string> inlined_versions(const Family& family, Catalog& catalog);

// Defines the arguments of `inner` as the values `given`, which come with their text. What can be settled at build
// time fails the build at `place`. The rest joins the entry's requirements, to hold whenever `when` does, or tightens
// the alignment and aliasing of the entry's own arguments.
void bind_arguments(FamilyScope& inner, const Family& outermost, const NamedValues& given, Graph::Id when,
                    const SourceLocation& place, schema::EntryT& entry);

}  // namespace accy::generator
