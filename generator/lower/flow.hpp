// The order of a function's blocks, and what is live in them.
#pragma once

#include "lower/code.hpp"

namespace accy::generator::lower {

// Drops unreachable blocks, and orders the rest so that every jump goes forward but that of a loop's latch. Lanes that
// part then meet again, if the earliest block always runs first. The entry stays first, and the exit comes last.
void order_blocks(Function& function);

using Lists = std::vector<std::vector<uint32_t>>;

Lists predecessors_of(const Function& function);

// For each node of a graph, the variables that are live on entry, in rising order. `reads` has those that a node reads
// before it writes them.
Lists live_variables(const Lists& predecessors, const Lists& reads, const Lists& writes, size_t variable_count);
// The same of a function's registers, by block.
Lists live_registers(const Function& function);

// Drops what has no effect, and the copies that lowering leaves after most instructions.
void remove_needless_code(Function& function);

// Marks the loops whose course depends on what another thread may write meanwhile.
void find_polling_loops(Function& function);

}  // namespace accy::generator::lower
