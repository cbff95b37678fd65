#include "ptx/accesses.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "support/error.hpp"

namespace accy::generator::ptx {
namespace {

using Names = std::set<std::string>;
constexpr size_t npos = std::string_view::npos;

bool has(std::string_view text, std::string_view part) { return text.find(part) != npos; }

bool is_constant_read(std::string_view text) {
  return has(text, ".nc.") || has(text, "ldu.") || text.starts_with("tex.") || text.starts_with("tld4.");
}

// Without the guard. Of an address, only the base is kept.
struct Statement {
  std::string opcode;
  std::vector<std::string> operands;
  std::string address;
  size_t function;
};

// Before a call, its arguments are stored to "param0" and so on. This gives them the names that the function reads.
void name_arguments(const Statement& call, std::vector<Statement>& earlier) {
  const std::string& function = call.operands.at(call.operands[0].starts_with("retval") ? 1 : 0);
  for (auto it = earlier.rbegin(); it != earlier.rend() && !it->opcode.starts_with("call"); ++it) {
    if (it->opcode.starts_with("st.param") && it->address.starts_with("param"))
      it->address = function + "_param_" + it->address.substr(5);
  }
}

void add_statements(const Body& body, size_t function, std::vector<Statement>& statements) {
  for (const Instruction& instruction : body.instructions) {
    Statement statement{.opcode = std::string(instruction.text), .function = function};
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Address) {
        if (statement.address.empty() && !operand.items.empty()) statement.address = operand.items[0].name;
        continue;
      }
      for_each_part(operand, [&](const Operand& part) {
        if (part.kind != Operand::List)
          statement.operands.push_back(part.name.empty() ? concat(int64_t(part.bits)) : std::string(part.name));
      });
    }
    if (statement.operands.empty()) continue;
    if (statement.opcode.starts_with("call")) name_arguments(statement, statements);
    statements.push_back(std::move(statement));
  }
}

// Finds the memory that each register may point into, whatever the order of the statements.
class PointerFlow {
 public:
  PointerFlow(const std::vector<const Body*>& bodies, std::string_view kernel)
      : parameters_(concat(kernel, "_param_")) {
    for (size_t i = 0; i < bodies.size(); ++i) add_statements(*bodies[i], i, statements_);
    for (bool grew = true; grew;) {
      grew = false;
      for (const Statement& statement : statements_) grew |= follow(statement);
    }
  }

  Names memory_touched(const std::function<bool(const std::string& opcode)>& is_wanted) {
    Names memory;
    for (const Statement& it : statements_) {
      if (is_wanted(it.opcode)) memory.merge(memory_behind(it, it.address));
    }
    return memory;
  }

  // Whether all constant reads are of the math library's tables, as in sinf. No kernel writes those.
  bool reads_only_math_tables() {
    const auto is_table = [](const std::string& name) { return name.starts_with("__cudart_"); };
    return std::ranges::all_of(statements_, [&](const Statement& it) {
      if (!is_constant_read(it.opcode)) return true;
      const Names memory = memory_behind(it, it.address);
      return !memory.empty() && std::ranges::all_of(memory, is_table);
    });
  }

 private:
  // A function's parameter counts as a register. So do all results of calls together, and all local memory.
  static std::string storage_name(const Statement& it) {
    return has(it.opcode, ".local") ? "local" : has(it.address, "_param_") ? it.address : "result";
  }

  static std::string register_name(const Statement& it, const std::string& word) { return concat(it.function, word); }

  Names memory_behind(const Statement& it, const std::string& word) {
    const bool is_symbol = !word.empty() && (std::isalpha(static_cast<unsigned char>(word[0])) != 0 || word[0] == '_');
    Names memory = pointees_[register_name(it, word)];
    if (is_symbol && memory.empty() && !word.starts_with("__local_depot")) memory.insert(word);
    return memory;
  }

  // An address grows by sums and by rounding down. Anything else that reads it, a difference too, gives a number.
  Names memory_of_result(const Statement& it) {
    const std::string operation = it.opcode.substr(0, it.opcode.find('.'));
    const auto operand = [&](size_t i) { return i < it.operands.size() ? memory_behind(it, it.operands[i]) : Names{}; };
    if (operation == "ld" && it.address.starts_with(parameters_)) return {it.address};
    if (operation == "ld")
      return has(it.opcode, ".param") || has(it.opcode, ".local") ? pointees_[storage_name(it)] : Names{};
    if (operation == "sub") {
      Names memory = operand(1);
      for (const std::string& name : operand(2)) memory.erase(name);
      return memory;
    }
    if (operation == "and") return it.operands.back().starts_with('-') ? operand(1) : Names{};
    if (operation == "mad") return operand(3);
    if (operation != "mov" && operation != "cvta" && operation != "add" && operation != "or" && operation != "selp")
      return {};
    Names memory = operand(1);
    memory.merge(operand(2));
    return memory;
  }

  bool follow(const Statement& it) {
    if (!it.opcode.ends_with("64")) return false;
    const bool is_store = it.opcode.starts_with("st.");
    if (is_store && !has(it.opcode, ".param") && !has(it.opcode, ".local")) return false;
    bool grew = false;
    // A load or a store may move a vector of registers.
    for (const std::string& word : it.operands) {
      Names memory = is_store ? memory_behind(it, word) : memory_of_result(it);
      Names& known = pointees_[is_store ? storage_name(it) : register_name(it, word)];
      const size_t before = known.size();
      known.merge(memory);
      grew |= known.size() != before;
      if (it.address.empty()) break;
    }
    return grew;
  }

  std::string parameters_;
  std::vector<Statement> statements_;
  std::map<std::string, Names> pointees_;
};

// The kernel's first.
std::vector<const Body*> reachable_bodies(const Module& module, std::string_view kernel) {
  if (!module.functions.contains(kernel)) fail("the PTX lacks the kernel ", kernel);
  std::vector<const Body*> bodies;
  for (const Function* function : module.reachable_from(module.functions.at(kernel)))
    bodies.push_back(&module.body(*function));
  return bodies;
}

bool any_instruction(const std::vector<const Body*>& bodies, const auto& holds) {
  return std::ranges::any_of(
      bodies, [&](const Body* body) { return std::ranges::any_of(body->instructions, holds, &Instruction::text); });
}

// Whether the `index`th instruction touches no memory but the thread's own, and goes on to the next. Code for a
// debugger has stores to its stack, and jumps that go nowhere.
bool keeps_to_itself(const Instruction& it, size_t index) {
  if (it.opcode() == "bra") return it.operands.at(0).index == index + 1;
  constexpr std::array<std::string_view, 5> kLeaving = {"brx", "call", "ret", "exit", "griddepcontrol"};
  if (std::ranges::count(kLeaving, it.opcode()) != 0) return false;
  const auto is_shared_with_others = [](const Operand& operand) {
    return operand.kind == Operand::Address && (operand.items.empty() || operand.items[0].name != "%SP");
  };
  return has(it.text, ".param") || has(it.text, ".local") || std::ranges::none_of(it.operands, is_shared_with_others);
}

}  // namespace

std::string parameter_name(std::string_view kernel, size_t index) { return concat(kernel, "_param_", index); }

bool waits_for_previous_kernel(const Module& module, std::string_view kernel) {
  return any_instruction(reachable_bodies(module, kernel),
                         [](std::string_view text) { return text == "griddepcontrol.wait"; });
}

bool waits_first(const Module& module, std::string_view kernel) {
  const auto& instructions = reachable_bodies(module, kernel).front()->instructions;
  for (size_t index = 0; index < instructions.size(); ++index) {
    const Instruction& it = instructions[index];
    if (!keeps_to_itself(it, index)) return it.text == "griddepcontrol.wait" && !it.guard;
  }
  return false;
}

bool reads_as_constant(const Module& module, std::string_view kernel) {
  const std::vector<const Body*> bodies = reachable_bodies(module, kernel);
  const auto uses_constant_bank = [](std::string_view text) {
    return text.starts_with("ld.const") || text.starts_with("cvta.const");
  };
  return any_instruction(bodies, uses_constant_bank) ||
         (any_instruction(bodies, is_constant_read) && !PointerFlow(bodies, kernel).reads_only_math_tables());
}

Names memory_written(const Module& module, std::string_view kernel) {
  return PointerFlow(reachable_bodies(module, kernel), kernel).memory_touched([](const std::string& opcode) {
    const bool writes = std::ranges::any_of(std::array{"st.", "atom.", "red.", "cp.", "wmma.store", "multimem."},
                                            [&](const char* start) { return opcode.starts_with(start); });
    return writes && !has(opcode, ".param");
  });
}

Names memory_read_as_constant(const Module& module, std::string_view kernel) {
  const std::vector<const Body*> bodies = reachable_bodies(module, kernel);
  return any_instruction(bodies, is_constant_read) ? PointerFlow(bodies, kernel).memory_touched(is_constant_read)
                                                   : Names{};
}

std::set<std::string_view> symbols_used(const Module& module) {
  std::set<std::string_view> symbols;
  for (const auto& [name, function] : module.functions) {
    for_each_symbol(module.body(function), [&](std::string_view symbol) { symbols.insert(symbol); });
  }
  return symbols;
}

}  // namespace accy::generator::ptx
