#include "ptx/module.hpp"

#include <cxxabi.h>

#include <memory>
#include <set>

#include "ptx/body.hpp"
#include "ptx/declarations.hpp"
#include "ptx/outline.hpp"

namespace accy::generator::ptx {
namespace {

std::vector<Variable> read_parameters(Tokens& tokens) {
  std::vector<Variable> parameters;
  if (!tokens.take("(")) return parameters;
  for (; !tokens.take(")"); tokens.take(",")) parameters.push_back(read_declarator(tokens, read_attributes(tokens)));
  return parameters;
}

std::array<uint32_t, 3> read_sizes(Tokens& tokens) {
  std::array<uint32_t, 3> sizes{1, 1, 1};
  for (uint32_t& size : sizes) {
    size = tokens.integer();
    if (!tokens.take(",")) break;
  }
  return sizes;
}

Function read_function(const Item& item) {
  Tokens tokens(item.head);
  Function function{.is_kernel = tokens.next() == ".entry", .text = item.body};
  function.results = read_parameters(tokens);
  function.name = tokens.next();
  function.parameters = read_parameters(tokens);
  while (!tokens.peek().empty()) {
    const std::string_view word = tokens.next();
    if (word == ".reqntid") function.required_block = read_sizes(tokens);
    if (word == ".reqnctapercluster") function.required_cluster = read_sizes(tokens);
    if (word == ".maxntid") {
      const auto [x, y, z] = read_sizes(tokens);
      function.max_threads = x * y * z;
    }
  }
  return function;
}

}  // namespace

Module::Module(std::string text) : text_(std::move(text)) {
  // The driver reserves this memory in each block. Cooperative groups of several warps meet there.
  variables["%reserved_smem_offset_1"] = {
      .name = "reserved for cooperative groups", .space = "shared", .type = {Type::Bits, 8}, .count = 288};
  for (const Item& item : Outline(text_).items) {
    Tokens tokens(item.head);
    if (item.kind == Item::Kernel || item.kind == Item::Function) {
      Function& known = functions[item.names[0]];
      if (known.text.empty()) known = read_function(item);
    } else if (item.kind == Item::File) {
      const std::string_view quoted = item.names[1];
      files[Tokens(item.names[0]).integer()] = quoted.substr(1, quoted.size() - 2);
    } else if (const std::string_view space = tokens.peek();
               space == ".global" || space == ".const" || space == ".shared") {
      Variable attributes = read_attributes(tokens);
      attributes.is_extern = !item.is_definition();
      do {
        const Variable variable = read_declarator(tokens, attributes);
        if (!variable.is_extern || !variables.contains(variable.name)) variables[variable.name] = variable;
      } while (tokens.take(","));
    }
  }
}

const Body& Module::body(const Function& function) const {
  const std::lock_guard lock(mutex_);
  const auto found = bodies_.find(&function);
  return found != bodies_.end() ? found->second : bodies_[&function] = read_body(function);
}

std::vector<const Function*> Module::reachable_from(const Function& function) const {
  std::vector<const Function*> reached{&function};
  std::set<std::string_view> seen{function.name};
  std::vector<std::string_view> pending;
  const auto note = [&](std::string_view symbol) {
    if (seen.insert(symbol).second) pending.push_back(symbol);
  };
  for (size_t done = 0; done < reached.size(); ++done) {
    for_each_symbol(body(*reached[done]), note);
    while (!pending.empty()) {
      const std::string_view name = pending.back();
      pending.pop_back();
      if (const auto found = functions.find(name); found != functions.end()) reached.push_back(&found->second);
      if (const auto found = variables.find(name); found != variables.end()) {
        for (const Operand& value : found->second.initial) note(value.name);
      }
    }
  }
  return reached;
}

std::string source_name(std::string_view symbol) {
  // In code that is to be linked, __nv_static_N_ and N + 1 more characters keep each file's statics apart.
  constexpr std::string_view kStatic = "__nv_static_";
  if (symbol.starts_with(kStatic)) {
    const size_t length = std::strtoul(&symbol[kStatic.size()], nullptr, 10);
    symbol.remove_prefix(std::min(symbol.find('_', kStatic.size()) + length + 2, symbol.size()));
  }
  // So does the suffix that link() adds.
  const size_t suffix = symbol.find_last_not_of("0123456789");
  std::string mangled(suffix < symbol.size() && symbol[suffix] == '$' ? symbol.substr(0, suffix) : symbol);
  const std::unique_ptr<char, void (*)(void*)> plain(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  if (plain == nullptr) return mangled;
  const std::string name = plain.get();
  const size_t scope = name.rfind(")::");
  return name.ends_with(')')          ? name.substr(0, name.find('(', 1))
         : scope == std::string::npos ? name
                                      : name.substr(scope + 3);
}

}  // namespace accy::generator::ptx
