// Matches the `fields` of a struct in `args` with the members that the compiler gives it.
#pragma once

#include "derive/family_scope.hpp"

namespace accy::generator {

// Fails unless each member gets exactly one value that fits it. The compiler later checks what pointers lead to.
Value fill_struct(Scope& scope, const FilledStruct& filled, const Type& type, const Layout& layout);

}  // namespace accy::generator
