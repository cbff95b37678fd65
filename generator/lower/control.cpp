// Jumps and calls.
#include "lower/statement.hpp"
#include "support/error.hpp"

namespace accy::generator::lower {
namespace {

// The functions that the driver supplies. `passed` has the result first.
void call_library(Statement& s, std::string_view name, const std::vector<ptx::Operand>& passed) {
  Builder& builder = s.builder;
  const auto pointer = [&](size_t index) { return load(builder, s.scope.address_of(passed.at(index)), 8); };
  if (name == "vprintf") {
    builder.add(Effect::Print, {}, {pointer(1), pointer(2)});
    store(builder, s.scope.address_of(passed[0]), 4, builder.word(0));
  } else if (name == "malloc") {
    const Value memory = builder.add_with_result(Effect::Allocate, Type::U64, {pointer(1)});
    store(builder, s.scope.address_of(passed[0]), 8, memory);
  } else if (name == "free") {
    builder.add(Effect::Free, {}, {pointer(0)});
  } else if (name == "__assertfail") {
    builder.end_with(Effect::AssertFailed, {pointer(0)});
  } else {
    const bool is_runtime = name.starts_with("cuda") || name.starts_with("__cuda");
    throw Unsupported{is_runtime ? concat("uses dynamic parallelism (`", name, "`)")
                                 : concat("calls ", ptx::source_name(name), ", which has no definition")};
  }
}

// call (results), function, (parameters), and for a pointer a prototype. Either list may be missing.
void lower_call(Statement& s) {
  s.take("uni");
  const size_t target = s.operand(0).kind == ptx::Operand::List ? 1 : 0;
  std::vector<ptx::Operand> passed = target == 1 ? s.operand(0).items : std::vector<ptx::Operand>{};
  const size_t results = passed.size();
  if (s.operand_count() > target + 1) std::ranges::copy(s.operand(target + 1).items, std::back_inserter(passed));
  for (const ptx::Operand& each : passed) s.require(each.kind == ptx::Operand::Variable);
  const ptx::Operand& callee = s.operand(target);
  if (callee.kind == ptx::Operand::Register)
    return s.scope.call_by_pointer(s.read(callee, {ptx::Type::Bits, 64}), passed, results);
  const auto& functions = s.scope.state().program.module.functions;
  const auto found = functions.find(callee.name);
  found == functions.end() || found->second.text.empty() ? call_library(s, callee.name, passed)
                                                         : s.scope.call(found->second, passed);
}

void lower_indexed_jump(Statement& s) {
  s.take_one({"idx"});
  s.take("uni");
  uint32_t index = 0;
  for (const ptx::Operand& label : s.items(1))
    s.builder.when(equal(s.read(0), index++), [&] { s.builder.jump(s.scope.block_at(label)); });
  s.builder.end_with(Effect::Trap);
}

}  // namespace

const Handlers kControlHandlers{
    {"bra",
     [](Statement& s) {
       s.take("uni");
       s.builder.jump(s.scope.block_at(s.operand(0)));
     }},
    {"brx", lower_indexed_jump},
    {"call", lower_call},
    {"ret",
     [](Statement& s) {
       s.take("uni");
       s.builder.jump(s.scope.end_block);
     }},
    {"exit", [](Statement& s) { s.scope.exit(); }},
    {"trap", [](Statement& s) { s.builder.end_with(Effect::Trap); }},
    {"brkpt", [](Statement& s) { s.builder.end_with(Effect::Trap); }},
    {"nanosleep",
     [](Statement& s) {
       s.take_type({"u32"});
       s.builder.add(Effect::Sleep, {}, {});
     }},
    {"pmevent", [](Statement& s) { s.take("mask"); }},
};

}  // namespace accy::generator::lower
