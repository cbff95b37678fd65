// The PTX of one unit. A function's body is read only when it is asked for, since most are never launched.
#pragma once

#include <map>
#include <mutex>

#include "ptx/syntax.hpp"

namespace accy::generator::ptx {

// Safe for concurrent use.
class Module {
 public:
  explicit Module(std::string text);

  const Body& body(const Function& function) const;
  // The function, then all that it calls or takes the address of, however indirectly.
  std::vector<const Function*> reachable_from(const Function& function) const;

  std::map<std::string_view, Function> functions;
  std::map<std::string_view, Variable> variables;
  std::map<uint32_t, std::string_view> files;  // of the CUDA source

 private:
  const std::string text_;
  mutable std::mutex mutex_;
  mutable std::map<const Function*, Body> bodies_;
};

// Calls `visit` on the operand, and on each inside it.
void for_each_part(const Operand& operand, const auto& visit) {
  visit(operand);
  for (const Operand& item : operand.items) for_each_part(item, visit);
}

void for_each_symbol(const Body& body, const auto& visit) {
  for (const Instruction& instruction : body.instructions) {
    for (const Operand& operand : instruction.operands) {
      for_each_part(operand, [&](const Operand& part) {
        if (part.kind == Operand::Symbol) visit(part.name);
      });
    }
  }
}

// As the source spells it, without a function's parameters or the function that holds a variable.
std::string source_name(std::string_view symbol);

}  // namespace accy::generator::ptx
