// Orders blocks by splitting the graph into its strongly connected components, and each loop's body again.
#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "lower/flow.hpp"

namespace accy::generator::lower {
namespace {

using Blocks = std::vector<BlockIndex>;

class Orderer {
 public:
  explicit Orderer(Function& function) : function_(function), blocks_(function.blocks) {
    find_paths_to_barriers();
    std::set<BlockIndex> all;
    for (BlockIndex block = 0; block < blocks_.size(); ++block) all.insert(block);
    place(0, all);
  }

  Blocks order;

 private:
  struct Components {
    std::vector<Blocks> members;
    std::map<BlockIndex, size_t> of;
  };

  void find_paths_to_barriers() {
    const Lists predecessors = predecessors_of(function_);
    Blocks pending;
    for (BlockIndex block = 0; block < blocks_.size(); ++block) {
      if (std::ranges::any_of(blocks_[block].code, [](const Instruction& it) { return it.is(Effect::Barrier); }))
        pending.push_back(block);
    }
    while (!pending.empty()) {
      const BlockIndex block = pending.back();
      pending.pop_back();
      if (leads_to_barrier_.insert(block).second)
        pending.insert(pending.end(), predecessors[block].begin(), predecessors[block].end());
    }
  }

  // Tarjan's algorithm, on what `entry` reaches inside the region without coming back to it.
  Components components(BlockIndex entry, const std::set<BlockIndex>& region) const {
    Components found;
    std::map<BlockIndex, size_t> depth;
    Blocks stack;
    const std::function<size_t(BlockIndex)> visit = [&](BlockIndex block) {
      const size_t own = depth[block] = stack.size();
      size_t lowest = own;
      stack.push_back(block);
      for (const BlockIndex next : blocks_[block].successors) {
        if (next == entry || !region.contains(next) || found.of.contains(next)) continue;
        lowest = std::min(lowest, depth.contains(next) ? depth[next] : visit(next));
      }
      if (lowest < own) return lowest;
      for (const BlockIndex member : found.members.emplace_back(stack.begin() + own, stack.end()))
        found.of[member] = found.members.size() - 1;
      stack.resize(own);
      return SIZE_MAX;
    };
    visit(entry);
    return found;
  }

  void place(BlockIndex entry, const std::set<BlockIndex>& region) {
    const Components found = components(entry, region);
    Lists followers(found.members.size());
    std::vector<size_t> awaited(found.members.size());
    for (const auto& [block, component] : found.of) {
      for (const BlockIndex next : blocks_[block].successors) {
        if (next == entry || !region.contains(next) || found.of.at(next) == component) continue;
        function_.is_reducible &= next == found.members[found.of.at(next)][0];
        followers[component].push_back(found.of.at(next));
        ++awaited[found.of.at(next)];
      }
    }
    // Threads that will meet no barrier go first, since the others wait for them to end.
    const auto rank = [&](size_t component) {
      const BlockIndex first = found.members[component][0];
      const bool exits = !blocks_[first].code.empty() && blocks_[first].code.back().is(Effect::Exit);
      return std::tuple(exits, leads_to_barrier_.contains(first), first, component);
    };
    for (std::set ready{rank(found.of.at(entry))}; !ready.empty();) {
      const size_t component = std::get<3>(ready.extract(ready.begin()).value());
      const Blocks& members = found.members[component];
      const bool is_loop = members.size() > 1 || (members[0] != entry && jumps_to(members[0], members[0]));
      is_loop ? place_loop(members) : order.push_back(members[0]);
      for (const size_t follower : followers[component]) {
        if (--awaited[follower] == 0) ready.insert(rank(follower));
      }
    }
  }

  bool jumps_to(BlockIndex from, BlockIndex to) const { return std::ranges::count(blocks_[from].successors, to) != 0; }

  // nvcc gives one header to a loop and to another that starts its body. If the threads meet in the outer one, those
  // that leave the inner one must wait for the rest, so the outer one gets a header of its own.
  void separate_nested_loops(Blocks& members) {
    const BlockIndex header = members[0];
    const std::set inside(members.begin(), members.end());
    Blocks pending;
    std::ranges::copy_if(members, std::back_inserter(pending), [&](BlockIndex member) {
      return std::ranges::any_of(blocks_[member].code,
                                 [](const Instruction& it) { return it.is_collective() || it.is(Effect::Barrier); });
    });
    std::set<BlockIndex> after_meeting;
    while (!pending.empty()) {
      const BlockIndex block = pending.back();
      pending.pop_back();
      if (!after_meeting.insert(block).second) continue;
      std::ranges::copy_if(blocks_[block].successors, std::back_inserter(pending),
                           [&](BlockIndex next) { return next != header && inside.contains(next); });
    }
    const auto is_inner = [&](BlockIndex block) { return inside.contains(block) && !after_meeting.contains(block); };
    if (after_meeting.empty() ||
        std::ranges::none_of(members, [&](BlockIndex block) { return is_inner(block) && jumps_to(block, header); }))
      return;
    const BlockIndex outer = blocks_.size();
    for (BlockIndex block = 0; block < outer; ++block) {
      if (!is_inner(block)) std::ranges::replace(blocks_[block].successors, header, outer);
    }
    blocks_.push_back({.successors = {header}});
    members.insert(members.begin(), outer);
  }

  void place_loop(Blocks members) {
    separate_nested_loops(members);
    const BlockIndex header = members[0], latch = blocks_.size();
    Block back{.successors = {header}};
    for (const BlockIndex member : members) {
      if (jumps_to(member, header)) back.place = blocks_[member].place;
      std::ranges::replace(blocks_[member].successors, header, latch);
    }
    blocks_.push_back(back);
    std::set region(members.begin(), members.end());
    region.insert(latch);
    const auto first = static_cast<BlockIndex>(order.size());
    place(header, region);
    function_.loops.push_back({first, static_cast<BlockIndex>(order.size() - 1)});
  }

  Function& function_;
  std::vector<Block>& blocks_;
  std::set<BlockIndex> leads_to_barrier_;
};

// Jumps go past empty blocks, and a block takes in a successor that no other leads to.
void join_blocks(Function& function) {
  std::vector<Block>& blocks = function.blocks;
  for (Block& block : blocks) {
    for (BlockIndex& next : block.successors) {
      for (int hops = 0; hops < 64 && blocks[next].code.empty() && blocks[next].successors.size() == 1; ++hops)
        next = blocks[next].successors[0];
    }
    if (block.successors.size() == 2 && block.successors[0] == block.successors[1]) block.successors.pop_back();
  }
  std::vector<size_t> entries(blocks.size());
  Blocks reached{0};
  for (size_t done = 0; done < reached.size(); ++done) {
    for (const BlockIndex next : blocks[reached[done]].successors) {
      if (entries[next]++ == 0) reached.push_back(next);
    }
  }
  for (const BlockIndex index : reached) {
    Block& block = blocks[index];
    while (block.successors.size() == 1 && entries[block.successors[0]] == 1) {
      Block next = std::exchange(blocks[block.successors[0]], {});
      next.code.insert(next.code.begin(), std::make_move_iterator(block.code.begin()),
                       std::make_move_iterator(block.code.end()));
      block = std::move(next);
    }
  }
}

}  // namespace

void order_blocks(Function& function) {
  join_blocks(function);
  function.loops.clear();
  const Blocks order = Orderer(function).order;
  Blocks new_index(function.blocks.size());
  for (size_t i = 0; i < order.size(); ++i) new_index[order[i]] = i;
  std::vector<Block> ordered;
  ordered.reserve(order.size());
  for (const BlockIndex block : order) {
    for (BlockIndex& next : ordered.emplace_back(std::move(function.blocks[block])).successors) next = new_index[next];
  }
  function.blocks = std::move(ordered);
}

}  // namespace accy::generator::lower
