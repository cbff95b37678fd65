// What is written alike inside a function and outside it.
#pragma once

#include "ptx/syntax.hpp"
#include "ptx/tokens.hpp"

namespace accy::generator::ptx {

// Every name comes back as a Symbol.
Operand read_operand(Tokens& tokens);

// The directives before a variable's name, from its state space on.
Variable read_attributes(Tokens& tokens);
// The name, and any sizes and initial values.
Variable read_declarator(Tokens& tokens, Variable variable);

}  // namespace accy::generator::ptx
