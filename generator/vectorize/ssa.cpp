#include "vectorize/ssa.hpp"

#include <algorithm>
#include <set>

#include "lower/builder.hpp"

namespace accy::generator::vectorize {
namespace {

using Current = std::optional<Register>;

constexpr int kDeepestNarrowing = 6;

class Renamer {
 public:
  Renamer(const Function& source, Ssa& ssa)
      : source_(source),
        ssa_(ssa),
        builder_(ssa.function),
        live_(live_registers(source)),
        current_(source.registers.size()) {
    ssa.function.blocks.resize(source.blocks.size());
    ssa.function.loops = source.loops;
    ssa.function.frame_bytes = source.frame_bytes;
    ssa.phis.resize(source.blocks.size());
    for (BlockIndex block = 0; block < source.blocks.size(); ++block) {
      builder_.block = block;
      enter(block);
      for (const Instruction& it : source.blocks[block].code) rename(it);
      leave(block);
      defined_in_.resize(ssa.function.registers.size(), block);
    }
    for (BlockIndex block = 0; block < source.blocks.size(); ++block) {
      for (Phi& phi : ssa.phis[block]) phi.inputs = inputs_of(block, live_index_.at(phi.result));
    }
  }

 private:
  std::vector<Current> inputs_of(BlockIndex block, size_t live_index) const {
    std::vector<Current> inputs;
    for (const BlockIndex from : ssa_.predecessors[block]) {
      if (const auto edge = passed_.find({from, block}); edge != passed_.end())
        inputs.push_back(edge->second[live_index]);
    }
    return inputs;
  }

  bool leaves_its_loop(Current value, BlockIndex block) const {
    return value && !ssa_.function.registers[*value].constant &&
           std::ranges::any_of(source_.loops,
                               [&](const Loop& loop) { return loop.holds(defined_in_[*value]) && !loop.holds(block); });
  }

  void enter(BlockIndex block) {
    std::set<Register> changed_by_loop;
    for (const Loop& loop : source_.loops) {
      for (BlockIndex inside = block; loop.header == block && inside <= loop.latch; ++inside) {
        for (const Instruction& it : source_.blocks[inside].code)
          changed_by_loop.insert(it.results.begin(), it.results.end());
      }
    }
    for (size_t i = 0; i < live_[block].size(); ++i) {
      const Register each = live_[block][i];
      const std::vector<Current> inputs = inputs_of(block, i);
      current_[each] = inputs.empty() ? std::nullopt : inputs[0];
      const bool is_one_value = static_cast<size_t>(std::ranges::count(inputs, current_[each])) == inputs.size();
      if (is_one_value && !changed_by_loop.contains(each) && !leaves_its_loop(current_[each], block)) continue;
      current_[each] = ssa_.function.add_register(source_.registers[each].type);
      ssa_.phis[block].push_back({*current_[each]});
      live_index_[*current_[each]] = i;
    }
  }

  void leave(BlockIndex index) {
    const Block& old = source_.blocks[index];
    Block& block = ssa_.function.blocks[index];
    block.successors = old.successors;
    if (old.successors.size() == 2) block.condition = read(old.condition).id;
    for (const BlockIndex next : old.successors) {
      std::vector<Current>& values = passed_[{index, next}];
      for (const Register each : live_[next]) values.push_back(current_[each]);
    }
  }

  Value read(Register old) {
    const RegisterInfo& about = source_.registers[old];
    return current_[old] ? Value{&builder_, *current_[old]} : builder_.constant(about.type, about.constant.value_or(0));
  }

  Value block_size(int axis) {
    const uint32_t size = ssa_.geometry.block[axis];
    return size != 0 ? builder_.word(size) : builder_.special(Special(static_cast<int>(Special::BlockSizeX) + axis));
  }

  std::optional<Value> thread_index(int axis) {
    const BlockSize& size = ssa_.geometry.block;
    if (size[axis] == 1) return builder_.word(0);
    const bool is_last = axis == 2 || (size[2] == 1 && (axis == 1 || size[1] == 1));
    if (ssa_.geometry.has_whole_rows && (axis != 0 || !is_last)) return std::nullopt;
    Value index = builder_.special(Special::Thread);
    for (int earlier = 0; earlier < axis; ++earlier) index = divide(index, block_size(earlier));
    return is_last ? index : remainder(index, block_size(axis));
  }

  // What the geometry settles. Translated code runs no clusters.
  std::optional<Value> known_special(Special special) {
    const int axis = static_cast<int>(special) % 3;
    if (special <= Special::ThreadZ) return thread_index(axis);
    if (special <= Special::BlockSizeZ) return block_size(axis);
    if (special >= Special::ClusterSizeX && special <= Special::ClusterSizeZ) return builder_.word(1);
    if (special == Special::Window) return builder_.word(0);
    if (special == Special::GridBarrier) return builder_.wide(0);
    return std::nullopt;
  }

  // Copies vanish.
  Register without_copy(Value value) {
    std::vector<Instruction>& code = ssa_.function.blocks[builder_.block].code;
    const bool is_copy = !code.empty() && code.back().results == std::vector{value.id} &&
                         (code.back().is(Operation::Move32) || code.back().is(Operation::Move64));
    if (!is_copy) return value.id;
    const Register original = code.back().operands[0];
    code.pop_back();
    return original;
  }

  // Folds the operation where it can, and remembers how its result was made.
  Value compute(Operation operation, const std::vector<Value>& operands, std::optional<Type> type = {}) {
    if (operation == Operation::Narrow && type != Type::Predicate) return low_half(operands[0]);
    const Value result{&builder_, without_copy(builder_.compute(operation, operands, type))};
    const std::vector<Instruction>& code = ssa_.function.blocks[builder_.block].code;
    if (!code.empty() && code.back().results == std::vector{result.id}) definitions_.emplace(result.id, code.back());
    return result;
  }

  // NVRTC computes shared addresses in 64 bits, but their low half follows from low halves alone.
  Value low_half(Value wide, int depth = 0) {
    using enum Operation;
    const auto found = definitions_.find(wide.id);
    if (found == definitions_.end() || depth == kDeepestNarrowing) return narrow(wide);
    const Instruction it = found->second;
    const Value first{&builder_, it.operands[0]}, last{&builder_, it.operands.back()};
    if (it.is(WidenU) || it.is(WidenS)) return first;
    const bool is_modular = it.is(Add64) || it.is(Subtract64) || it.is(Multiply64) || it.is(And64) || it.is(Or64) ||
                            it.is(Xor64) || (it.is(ShiftLeft64) && last.constant().value_or(64) < 32);
    if (!is_modular) return narrow(wide);
    return compute(Operation(static_cast<int>(it.operation) - 1),
                   {low_half(first, depth + 1), low_half(last, depth + 1)});
  }

  void rename(Instruction it) {
    std::vector<Value> operands(it.operands.size());
    std::ranges::transform(it.operands, operands.begin(), [&](Register each) { return read(each); });
    std::optional<Value> value = it.is(Effect::Special) ? known_special(Special{it.detail}) : std::nullopt;
    if (!it.effect) {
      const bool is_predicate = source_.registers[it.results[0]].type == Type::Predicate;
      value = compute(it.operation, operands, is_predicate ? std::optional(Type::Predicate) : std::nullopt);
    }
    if (value) {
      current_[it.results[0]] = without_copy(*value);
      return;
    }
    std::ranges::transform(operands, it.operands.begin(), &Value::id);
    for (Register& result : it.results) {
      const Register fresh = ssa_.function.add_register(source_.registers[result].type);
      current_[std::exchange(result, fresh)] = fresh;
    }
    ssa_.function.blocks[builder_.block].code.push_back(std::move(it));
  }

  const Function& source_;
  Ssa& ssa_;
  Builder builder_;
  const Lists live_;
  std::vector<Current> current_;                                              // by register of the source
  std::map<std::pair<BlockIndex, BlockIndex>, std::vector<Current>> passed_;  // by edge, what its target has live
  std::map<Register, size_t> live_index_;                                     // of each phi
  std::vector<BlockIndex> defined_in_;
  std::map<Register, Instruction> definitions_;
};

void remove_unused_values(Ssa& ssa) {
  Lists sources(ssa.function.registers.size());
  std::vector<Register> pending;
  for (BlockIndex index = 0; index < ssa.phis.size(); ++index) {
    const Block& block = ssa.function.blocks[index];
    for (const Phi& phi : ssa.phis[index]) {
      for (const Current input : phi.inputs) sources[phi.result].push_back(input.value_or(phi.result));
    }
    for (const Instruction& it : block.code) {
      for (const Register result : it.results) sources[result] = it.operands;
      if (!it.is_pure()) pending.insert(pending.end(), it.operands.begin(), it.operands.end());
    }
    if (block.successors.size() == 2) pending.push_back(block.condition);
  }
  ssa.is_used.resize(sources.size());
  while (!pending.empty()) {
    const Register value = pending.back();
    pending.pop_back();
    if (!ssa.is_used[value]) pending.insert(pending.end(), sources[value].begin(), sources[value].end());
    ssa.is_used[value] = true;
  }
  const auto is_used = [&](Register value) -> bool { return ssa.is_used[value]; };
  for (BlockIndex index = 0; index < ssa.phis.size(); ++index) {
    std::erase_if(ssa.phis[index], [&](const Phi& phi) { return !is_used(phi.result); });
    std::erase_if(ssa.function.blocks[index].code,
                  [&](const Instruction& it) { return it.is_pure() && std::ranges::none_of(it.results, is_used); });
  }
}

}  // namespace

Ssa to_ssa(const Function& source, const Geometry& geometry) {
  Ssa ssa{geometry, {}, predecessors_of(source)};
  const Renamer renamer(source, ssa);
  remove_unused_values(ssa);
  return ssa;
}

}  // namespace accy::generator::vectorize
