#include "lower/program.hpp"

#include <algorithm>
#include <set>

#include "lower/flow.hpp"
#include "lower/origins.hpp"
#include "lower/scope.hpp"
#include "lower/speculative_reads.hpp"
#include "support/error.hpp"

namespace accy::generator::lower {
namespace {

// Only for calls that could not be inlined. A GPU has 1 KiB by default.
constexpr uint32_t kCallStackBytes = 64 * 1024;
// Shared arrays start on a cache line, and never touch.
constexpr uint32_t kSharedAlignment = 64;

bool calls_by_pointer(const ptx::Instruction& it) {
  return it.opcode() == "call" && std::ranges::count(it.operands, ptx::Operand::Register, &ptx::Operand::kind) != 0;
}

// Any kernel of the module may have stored a pointer to one.
std::vector<const ptx::Function*> functions_pointed_to(const ptx::Module& module) {
  std::set<std::string_view> names;
  for (const auto& [name, variable] : module.variables) {
    for (const ptx::Operand& value : variable.initial) names.insert(value.name);
  }
  for (const auto& [name, function] : module.functions) {
    for (const ptx::Instruction& it : module.body(function).instructions) {
      if (it.opcode() == "mov" && it.operands.size() == 2) names.insert(it.operands[1].name);
    }
  }
  std::vector<const ptx::Function*> functions;
  for (const auto& [name, function] : module.functions) {
    if (names.contains(name) && !function.is_kernel && !function.text.empty()) functions.push_back(&function);
  }
  return functions;
}

void lay_out_shared_memory(const std::vector<const ptx::Function*>& functions, KernelState& state) {
  const ptx::Module& module = state.program.module;
  std::vector<Extent>& arrays = state.kernel.shared_arrays;
  std::vector<const ptx::Variable*> dynamic;
  const auto next_offset = [&](uint32_t alignment) {
    return round_up(arrays.empty() ? 0 : arrays.back().offset + arrays.back().bytes + 1,
                    std::max(alignment, kSharedAlignment));
  };
  const auto add = [&](const ptx::Variable& variable) {
    if (variable.space != "shared" || !state.shared_arrays.emplace(&variable, arrays.size()).second) return;
    if (variable.is_extern) return dynamic.push_back(&variable);
    if (variable.bytes() > emulator::kSharedWindow)
      fail(ptx::source_name(variable.name), " is too large for shared memory");
    arrays.push_back({concat("the shared array '", ptx::source_name(variable.name), "'"),
                      next_offset(variable.alignment), static_cast<uint32_t>(variable.bytes())});
  };
  for (const ptx::Function* function : functions) {
    const ptx::Body& body = module.body(*function);
    std::ranges::for_each(body.variables, add);
    for_each_symbol(body, [&](std::string_view symbol) {
      if (module.variables.contains(symbol)) add(module.variables.at(symbol));
    });
  }
  uint32_t alignment = 1;
  for (const ptx::Variable* variable : dynamic) {
    state.shared_arrays[variable] = arrays.size();
    alignment = std::max(alignment, variable->alignment);
  }
  arrays.push_back({"dynamic shared memory", next_offset(alignment), 0});
}

}  // namespace

Program::Program(const ptx::Module& source, std::set<std::string_view> toolkit_files, bool keeps_paths)
    : module(source), toolkit_files_(std::move(toolkit_files)), keeps_paths_(keeps_paths) {}

Kernel Program::lower_kernel(const ptx::Function& kernel, const std::vector<BufferPlace>& buffers) {
  KernelState state{*this,
                    buffers,
                    {.max_threads = kernel.max_threads,
                     .required_block = kernel.required_block,
                     .required_cluster = kernel.required_cluster}};
  state.kernel.parameters = lay_out(kernel.parameters, 1);

  std::vector<const ptx::Function*> reachable = module.reachable_from(kernel);
  if (std::ranges::any_of(reachable, [&](const ptx::Function* function) {
        return std::ranges::any_of(module.body(*function).instructions, calls_by_pointer);
      })) {
    state.called = functions_pointed_to(module);
    for (const ptx::Function* function : state.called)
      std::ranges::copy(module.reachable_from(*function), std::back_inserter(reachable));
  }
  lay_out_shared_memory(reachable, state);

  std::vector<Function>& functions = state.kernel.functions;
  functions.push_back(lower_function(state, kernel));
  for (size_t done = 0; done < state.called.size(); ++done) {
    functions.push_back(lower_function(state, *state.called[done]));
    functions.back().number = number_of(*state.called[done]);
  }
  for (Function& function : functions) {
    function.frame_bytes = round_up(function.frame_bytes, state.frame_alignment);
    if (functions.size() > 1) function.frame_bytes += state.frame_alignment;  // so that endless recursion overflows
    order_blocks(function);
    remove_needless_code(function);
    find_polling_loops(function);
    find_origins(function);
    find_speculative_reads(function);
    state.kernel.stack_bytes += function.frame_bytes;
  }
  if (functions.size() > 1) state.kernel.stack_bytes += kCallStackBytes;
  return std::move(state.kernel);
}

uint32_t Program::index_of(const ptx::Variable& variable) {
  const auto [found, is_new] = variable_indices_.try_emplace(&variable, variables.size());
  if (!is_new) return found->second;
  variables.push_back(&variable);
  for (const ptx::Operand& value : variable.initial) {
    if (module.variables.contains(value.name)) index_of(module.variables.at(value.name));
    if (module.functions.contains(value.name)) number_of(module.functions.at(value.name));
  }
  return found->second;
}

uint32_t Program::number_of(const ptx::Function& function) {
  return function_numbers.try_emplace(function.name, function_numbers.size() + 1).first->second;
}

// The innermost line of the user's, and the line of the kernel that it was inlined at.
uint16_t Program::place_of(const ptx::Body& body, uint32_t location, const ptx::Function& function) {
  std::string inner, outer;
  std::pair<std::string_view, uint32_t> line;
  for (std::optional at = location; at; at = body.locations[*at].inlined_at) {
    const ptx::Location& each = body.locations[*at];
    if (each.line == 0 || !module.files.contains(each.file)) continue;
    const std::string_view file = module.files.at(each.file);
    outer = concat(keeps_paths_ ? file : file.substr(file.rfind('/') + 1), ':', each.line);
    if (!inner.empty() || toolkit_files_.contains(file)) continue;
    inner = outer;
    line = {file, each.line};
  }
  const std::string text = outer.empty()                     ? ptx::source_name(function.name)
                           : inner.empty() || inner == outer ? outer
                                                             : concat(inner, " (from ", outer, ')');
  if (places.size() <= UINT16_MAX && place_indices_.try_emplace(text, places.size()).second) {
    places.push_back(text);
    lines.push_back(line);
  }
  return place_indices_[text];
}

}  // namespace accy::generator::lower
