#include "compile/ptx_accesses.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

using Names = std::set<std::string>;
constexpr size_t npos = std::string_view::npos;

bool has(std::string_view text, std::string_view part) { return text.find(part) != npos; }

// Without the guard. Of an address, only the base is kept.
struct Instruction {
  std::string opcode;
  std::vector<std::string> operands;
  std::string address;
  size_t function;
};

// Words such as "ld.global.f32", "%rd4", "[%rd2" and "-16".
std::vector<std::string> words_of(std::string statement) {
  std::ranges::replace_if(
      statement,
      [](char c) {
        return has("\t\n,{}()]+|", {&c, 1});
      },
      ' ');
  return split(replace_all(statement, "[ ", "["), ' ');
}

// Before a call, its arguments are stored to "param0" and so on. This gives them the names that the function reads.
void name_arguments(const Instruction& call, std::vector<Instruction>& earlier) {
  const std::string& function = call.operands.at(call.operands[0].starts_with("retval") ? 1 : 0);
  for (auto it = earlier.rbegin(); it != earlier.rend() && !it->opcode.starts_with("call"); ++it) {
    if (it->opcode.starts_with("st.param") && it->address.starts_with("param"))
      it->address = function + "_param_" + it->address.substr(5);
  }
}

void add_instructions(std::string_view body, size_t function, std::vector<Instruction>& instructions) {
  std::string code;
  for (const std::string& line : split(body, '\n')) {
    // Line information has no semicolon.
    if (!has(line, ".loc\t") && !has(line, ".loc ")) code += line.substr(0, line.find("//")) + '\n';
  }
  for (const std::string& statement : split(code, ';')) {
    Instruction instruction{.function = function};
    for (const std::string& word : words_of(statement)) {
      if (instruction.opcode.empty()) {
        if (!word.ends_with(':') && !word.starts_with('@')) instruction.opcode = word;
      } else if (!word.starts_with('[')) {
        instruction.operands.push_back(word);
      } else if (instruction.address.empty()) {
        instruction.address = word.substr(1);
      }
    }
    if (instruction.operands.empty()) continue;
    if (instruction.opcode.starts_with("call")) name_arguments(instruction, instructions);
    instructions.push_back(std::move(instruction));
  }
}

// Finds the memory that each register may point into, whatever the order of the instructions.
class PointerFlow {
 public:
  PointerFlow(const std::vector<std::string_view>& bodies, std::string_view kernel)
      : parameters_(concat(kernel, "_param_")) {
    for (size_t i = 0; i < bodies.size(); ++i) add_instructions(bodies[i], i, instructions_);
    for (bool grew = true; grew;) {
      grew = false;
      for (const Instruction& instruction : instructions_) grew |= follow(instruction);
    }
  }

  Names memory_touched(const std::function<bool(const std::string& opcode)>& is_wanted) {
    Names memory;
    for (const Instruction& it : instructions_) {
      if (is_wanted(it.opcode)) memory.merge(memory_behind(it, it.address));
    }
    return memory;
  }

 private:
  // A function's parameter counts as a register. So do all results of calls together, and all local memory.
  static std::string storage_name(const Instruction& it) {
    return has(it.opcode, ".local") ? "local" : has(it.address, "_param_") ? it.address : "result";
  }

  static std::string register_name(const Instruction& it, const std::string& word) { return concat(it.function, word); }

  Names memory_behind(const Instruction& it, const std::string& word) {
    const bool is_symbol = !word.empty() && (std::isalpha(static_cast<unsigned char>(word[0])) != 0 || word[0] == '_');
    Names memory = pointees_[register_name(it, word)];
    if (is_symbol && memory.empty() && !word.starts_with("__local_depot")) memory.insert(word);
    return memory;
  }

  // An address grows by sums and by rounding down. Anything else that reads it, a difference too, gives a number.
  Names memory_of_result(const Instruction& it) {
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

  bool follow(const Instruction& it) {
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
  std::vector<Instruction> instructions_;
  std::map<std::string, Names> pointees_;
};

}  // namespace

std::string parameter_name(std::string_view kernel, size_t index) { return concat(kernel, "_param_", index); }

PtxModule::PtxModule(std::string text) : text_(std::move(text)) {
  const std::string_view ptx = text_;
  for (const auto& [keyword, bodies] : {std::pair(".entry ", &kernels_), std::pair(".func ", &functions_)}) {
    for (size_t at = ptx.find(keyword); at != npos; at = ptx.find(keyword, at + 1)) {
      const size_t open = ptx.find_first_of("{;", at);
      if (open == npos || ptx[open] == ';') continue;
      // A function's result comes before its name.
      size_t name = ptx.find_first_not_of(' ', ptx.find(' ', at));
      if (ptx[name] == '(') name = ptx.find_first_not_of(' ', ptx.find(')', name) + 1);
      size_t close = open;
      for (int depth = 1; depth > 0 && close != npos;) {
        close = ptx.find_first_of("{}", close + 1);
        if (close != npos) depth += ptx[close] == '{' ? 1 : -1;
      }
      (*bodies)[ptx.substr(name, ptx.find_first_of("( \n", name) - name)] = ptx.substr(open, close - open);
    }
  }
}

std::vector<std::string_view> PtxModule::reachable_bodies(std::string_view kernel) const {
  if (!kernels_.contains(kernel)) fail("the PTX lacks the kernel ", kernel);
  std::vector<std::string_view> bodies{kernels_.at(kernel)};
  std::set<std::string_view> reached;
  for (size_t i = 0; i < bodies.size(); ++i) {
    for (const auto& [name, body] : functions_) {
      if (has(bodies[i], name) && reached.insert(name).second) bodies.push_back(body);
    }
  }
  return bodies;
}

bool PtxModule::waits_for_previous_kernel(std::string_view kernel) const {
  return std::ranges::any_of(reachable_bodies(kernel),
                             [](std::string_view body) { return has(body, "griddepcontrol.wait"); });
}

Names PtxModule::memory_written(std::string_view kernel) const {
  return PointerFlow(reachable_bodies(kernel), kernel).memory_touched([](const std::string& opcode) {
    const bool writes = std::ranges::any_of(std::array{"st.", "atom.", "red.", "cp.", "wmma.store", "multimem."},
                                            [&](const char* start) { return opcode.starts_with(start); });
    return writes && !has(opcode, ".param");
  });
}

Names PtxModule::memory_read_as_constant(std::string_view kernel) const {
  const std::vector<std::string_view> bodies = reachable_bodies(kernel);
  const auto is_constant_read = [](std::string_view text) { return has(text, ".nc.") || has(text, "ldu."); };
  return std::ranges::any_of(bodies, is_constant_read) ? PointerFlow(bodies, kernel).memory_touched(is_constant_read)
                                                       : Names{};
}

}  // namespace accy::generator
