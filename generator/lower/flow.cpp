#include "lower/flow.hpp"

#include <algorithm>

namespace accy::generator::lower {

Lists predecessors_of(const Function& function) {
  Lists predecessors(function.blocks.size());
  for (BlockIndex block = 0; block < function.blocks.size(); ++block) {
    for (const BlockIndex next : function.blocks[block].successors) predecessors[next].push_back(block);
  }
  return predecessors;
}

Lists live_variables(const Lists& predecessors, const Lists& reads, const Lists& writes, size_t variable_count) {
  Lists readers(variable_count), writers(variable_count), live(predecessors.size());
  for (uint32_t node = 0; node < predecessors.size(); ++node) {
    for (const uint32_t variable : reads[node]) readers[variable].push_back(node);
    for (const uint32_t variable : writes[node]) writers[variable].push_back(node);
  }
  std::vector<uint32_t> written(predecessors.size(), UINT32_MAX);  // the last variable that each node was seen to write
  for (uint32_t variable = 0; variable < variable_count; ++variable) {
    for (const uint32_t node : writers[variable]) written[node] = variable;
    for (std::vector<uint32_t>& pending = readers[variable]; !pending.empty();) {
      const uint32_t node = pending.back();
      pending.pop_back();
      if (!live[node].empty() && live[node].back() == variable) continue;
      live[node].push_back(variable);
      for (const uint32_t earlier : predecessors[node]) {
        if (written[earlier] != variable) pending.push_back(earlier);
      }
    }
  }
  return live;
}

Lists live_registers(const Function& function) {
  Lists reads(function.blocks.size()), writes(function.blocks.size());
  std::vector<BlockIndex> written_in(function.registers.size(), UINT32_MAX);
  for (BlockIndex index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.blocks[index];
    const auto read = [&](Register each) {
      if (written_in[each] != index && !function.registers[each].constant) reads[index].push_back(each);
    };
    for (const Instruction& it : block.code) {
      std::ranges::for_each(it.operands, read);
      for (const Register result : it.results) written_in[writes[index].emplace_back(result)] = index;
    }
    if (block.successors.size() == 2) read(block.condition);
  }
  return live_variables(predecessors_of(function), reads, writes, function.registers.size());
}

void remove_needless_code(Function& function) {
  std::vector<uint32_t> readers(function.registers.size());
  for (const Block& block : function.blocks) {
    for (const Instruction& it : block.code) {
      for (const Register operand : it.operands) ++readers[operand];
    }
    if (block.successors.size() == 2) ++readers[block.condition];
  }
  const auto is_unread = [&](Register result) { return readers[result] == 0; };
  for (auto block = function.blocks.rbegin(); block != function.blocks.rend(); ++block) {
    std::vector<Instruction> kept;  // backwards
    for (auto it = block->code.rbegin(); it != block->code.rend(); ++it) {
      if (it->is_pure() && std::ranges::all_of(it->results, is_unread)) {
        for (const Register operand : it->operands) --readers[operand];
        continue;
      }
      for (auto result = it->results.begin(); result != it->results.end() && !kept.empty(); ++result) {
        const Instruction& next = kept.back();
        if ((!next.is(Operation::Move32) && !next.is(Operation::Move64)) || next.operands[0] != *result) break;
        if (readers[*result] != 1 || function.registers[*result].points_into.origin != Origin::Unknown) break;
        *result = next.results[0];
        kept.pop_back();
      }
      kept.push_back(std::move(*it));
    }
    block->code.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
  }
}

}  // namespace accy::generator::lower
