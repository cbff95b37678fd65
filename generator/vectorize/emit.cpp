// Writes the function that runs a range of blocks. Each basic block has a mask of the lanes that wait at it, and never
// runs without lanes. Arithmetic ignores the masks: only memory accesses and the phis of such blocks heed them.
//
// At a barrier a gang notes where it will resume, and the next gang runs. By its next turn, all have arrived.
// In a striding loop a gang also pauses for the others every few rounds, and a barrier then waits for it.
#include "vectorize/emit.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"
#include "vectorize/expressions.hpp"
#include "vectorize/obstacles.hpp"
#include "vectorize/strides.hpp"

namespace accy::generator::vectorize {
namespace {

// A #line directive numbers the lines after it upwards, but they all come from its one line.
std::string with_directives_repeated(const std::string& code) {
  std::string text, directive;
  for (const std::string& line : split(code, '\n')) {
    if (line.starts_with("#line ")) {
      // gdb can stop only at a line that has an instruction of its own, and not just those of inlined calls.
      if (std::exchange(directive, line + '\n') != line + '\n') text += directive + "asm volatile(\"nop\");\n";
    } else {
      text.append(directive).append(line).append("\n");
    }
  }
  return text + "#line 1 \"translation\"\n";
}

class Emitter {
 public:
  Emitter(const Shapes& shapes, const std::set<std::string>& saved, std::span<const std::string> line_directives = {})
      : line_directives_(line_directives),
        shapes_(shapes),
        ssa_(shapes.ssa),
        saved_(saved),
        code_(shapes, saved),
        nodes_(ssa_.function.blocks.size()) {
    find_blocks_that_others_await();
    if (!goes_by_rows()) pauses_ = latches_of_striding_loops(shapes);
    for (BlockIndex block = 0; block < ssa_.function.blocks.size(); ++block) add_block(block);
  }

  std::set<std::string> live_across_barriers() const {
    const Lists live = live_by_node();
    std::set<std::string> names;
    for (const Node& node : nodes_) {
      if (node.ending != Node::Barrier) continue;
      for (const uint32_t variable : live[node.next()]) names.insert(code_.variables[variable].name);
    }
    return names;
  }

  std::string text(double cycles_per_thread) const {
    const Geometry& geometry = ssa_.geometry;
    const Lists live = live_by_node();
    std::set<std::string> kept = saved_;
    std::string fields, locals, body;
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      body += concat("node_", node, ":\n", nodes_[node].text);
      if (nodes_[node].ending == Node::Barrier)
        body += concat("turns.pass(", nodes_[node].next(), ");\n", next_turn_after(node));
      if (nodes_[node].ending == Node::Pause) body += pause(node, live[nodes_[node].next()], kept);
    }
    for (const auto& [name, type] : code_.variables) {
      if (kept.contains(name)) fields += concat(type, ' ', name, ";\n");
      if (!saved_.contains(name)) locals += concat(type, ' ', name, ";\n");
    }
    if (!line_directives_.empty()) body = with_directives_repeated(body);
    const auto size = [&](int axis) {
      return geometry.block[axis] != 0 ? concat(geometry.block[axis]) : concat("worker.call->block[", axis, ']');
    };
    std::string text =
        concat("constexpr u32 W = ", geometry.lanes, ";\nstruct alignas(",
               fields.find("Lanes") == std::string::npos ? 8 : 64, ") Saved {\nu32 resume;\n", fields, "};\n");
    text += concat(
        "bool run(Worker& worker, u64 first_block, u64 end_block) {\n",
        "const u64 shared = reinterpret_cast<u64>(worker.shared), stacks = reinterpret_cast<u64>(worker.stacks);\n",
        "const u64 parameters = reinterpret_cast<u64>(worker.parameters);\n", "const u32 size_x = ", size(0),
        ", size_y = ", size(1), ", threads = size_x * size_y * ", size(2), ";\n", code_.per_launch, "for (Sweep<",
        goes_by_rows(), "> sweep(*worker.call, first_block, end_block); sweep.block < end_block; sweep.advance()) {\n",
        code_.per_block, "Counter thread_index = sweep.row;\nu32 next_thread = sweep.first_thread;\n", locals);
    text += takes_turns()
                ? concat("Turns<Saved> turns(worker.saved, (threads + W - 1) / W);\nSaved*& own = turns.own;\n", body,
                         dispatch())
                : concat("do {\n", body, "gang_ended:;\n} while (next_thread < ",
                         goes_by_rows() ? "sweep.first_thread + size_x" : "threads", ");\n");
    return concat(text, "}\nreturn true;\n}\nconstexpr Translation translation{{", geometry.block[0], ", ",
                  geometry.block[1], ", ", geometry.block[2], "}, ", geometry.has_whole_rows ? geometry.lanes : 1, ", ",
                  takes_turns() ? "sizeof(Saved) * (1024 / W)" : "0", ", ", float_text(cycles_per_thread), ", run};\n");
  }

 private:
  // A basic block up to the first place where the gang's turn may end, which has the block's index, or the code after
  // such a place.
  struct Node : Stretch {
    enum Ending { Jump, Barrier, Pause };
    uint32_t next() const { return *successors.begin(); }

    std::set<uint32_t> successors;
    Ending ending = Jump;
    bool follows_pause = false;
  };

  bool takes_turns() const { return nodes_.size() > ssa_.function.blocks.size(); }
  // The rows of a block must then share nothing.
  bool goes_by_rows() const {
    const auto shares = [](const Instruction& it) {
      return it.is(Effect::Barrier) || (it.is_access() && it.space == Space::Shared) ||
             (it.is(Effect::Special) && Special{it.detail} == Special::SharedMemory);
    };
    const auto reads_row = [](const Instruction& it) {
      return it.is(Effect::Special) && Special{it.detail} == Special::ThreadY;
    };
    return ssa_.geometry.has_whole_rows && any_instruction(ssa_.function, reads_row) &&
           !any_instruction(ssa_.function, shares);
  }

  bool has_whole_gangs() const {
    const auto [x, y, z] = ssa_.geometry.block;
    return ssa_.geometry.has_whole_rows || (x != 0 && x * y * z % ssa_.geometry.lanes == 0);
  }

  Lists predecessors() const {
    Lists lists(nodes_.size());
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      for (const uint32_t next : nodes_[node].successors) lists[next].push_back(node);
    }
    return lists;
  }

  Lists live_by_node() const {
    Lists reads, writes;
    for (const Node& node : nodes_) {
      reads.emplace_back(node.reads.begin(), node.reads.end());
      writes.emplace_back(node.writes.begin(), node.writes.end());
    }
    return live_variables(predecessors(), reads, writes, code_.variables.size());
  }

  // Lanes that wait at such a block while the rest of their gang passes a barrier would come too late.
  void find_blocks_that_others_await() {
    const auto is_awaited = [](const Instruction& it) {
      return it.is(Effect::Barrier) || (it.is_access() && !it.is(Effect::Load) && it.space == Space::Shared);
    };
    std::vector<BlockIndex> pending;
    for (BlockIndex block = 0; block < ssa_.function.blocks.size(); ++block) {
      if (std::ranges::any_of(ssa_.function.blocks[block].code, is_awaited)) pending.push_back(block);
    }
    while (!pending.empty()) {
      const BlockIndex block = pending.back();
      pending.pop_back();
      if (awaited_.insert(block).second) std::ranges::copy(ssa_.predecessors[block], std::back_inserter(pending));
    }
  }

  void add(const auto&... parts) { code_.stretch->text += concat(parts...); }
  std::string waiting_at(BlockIndex block) { return code_.read(concat("at_", block), "Mask"); }
  void set(const std::string& name, const std::string& type, const std::string& value) {
    add(code_.write(name, type), " = ", value, ";\n");
  }

  std::string active(BlockIndex block) {
    if (!shapes_.parked[block].empty()) return code_.read("active", "Mask");
    return has_whole_gangs() ? "kAll<W>" : code_.read("present", "Mask");
  }

  void start_gang() {
    set("thread", "u32", "next_thread");
    for (const int axis : {0, 1, 2}) set(concat("thread_", "xyz"[axis]), "u32", concat("thread_index.at[", axis, ']'));
    if (!has_whole_gangs()) set("present", "Mask", "lanes_below<u32, false, true, W>(next_thread, threads)");
    add("next_thread += W;\nthread_index.advance(W, size_x, size_y);\n");
  }

  void add_block(BlockIndex index) {
    const Block& block = ssa_.function.blocks[index];
    node_ = index;
    code_.stretch = &nodes_[node_];
    if (index == 0) start_gang();
    if (pauses_.contains(index)) end_node(Node::Pause);
    if (!shapes_.parked[index].empty()) set("active", "Mask", waiting_at(index));
    for (const Phi& phi : ssa_.phis[index]) code_.take_phi(phi.result);
    for (const Instruction& it : block.code) {
      if (!line_directives_.empty()) add(line_directives_[it.place]);
      if (it.is(Effect::Barrier)) {
        add_barrier(it, index);
      } else if (it.is(Effect::Exit)) {
        add("goto gang_ended;\n");
      } else {
        if (it.is_collective()) check_members(it, index);
        code_.add_instruction(it, it.effect ? active(index) : "");
      }
    }
    const std::vector<Route> routes = shapes_.routes(index);
    if (routes.size() == 2) {
      add("if (", code_.number(block.condition), ") {\n");
      // What one arm writes, the other has not.
      const std::set<uint32_t> written = code_.stretch->writes;
      add_route(index, routes[0]);
      std::set<uint32_t> first_arm = std::exchange(code_.stretch->writes, written);
      add("}\n");
      add_route(index, routes[1]);
      code_.stretch->writes.merge(first_arm);
    } else if (!routes.empty()) {
      add_route(index, routes[0]);
    }
  }

  // Whether lanes at the block may come to such an instruction before they meet a barrier.
  bool leads_to(BlockIndex first, Effect effect) const {
    std::set<BlockIndex> seen;
    for (std::vector<BlockIndex> pending{first}; !pending.empty();) {
      const Block& block = ssa_.function.blocks[pending.back()];
      pending.pop_back();
      const auto met = std::ranges::find_if(
          block.code, [=](const Instruction& it) { return it.is(effect) || it.is(Effect::Barrier); });
      if (met != block.code.end() && met->is(effect)) return true;
      for (const BlockIndex next : block.successors) {
        if (met == block.code.end() && seen.insert(next).second) pending.push_back(next);
      }
    }
    return false;
  }

  // On a GPU the collective would wait for those lanes, and meet them in another round or at another place.
  void check_members(const Instruction& it, BlockIndex block) {
    // The block's lanes are the same throughout, so the same test need not be repeated.
    if (!checked_.insert({block, *it.effect, it.operands[0]}).second) return;
    std::vector<std::string> late;
    for (const BlockIndex other : shapes_.parked[block]) {
      if (leads_to(other, *it.effect)) late.push_back(waiting_at(other));
    }
    if (late.empty()) return;
    const std::string members = code_.members(it.operands[0], active(block));
    add("if (const Mask late = ", join(late, " | "), "; late != 0 && (late & ", members, ") != 0) ",
        code_.fail("fail_divergence", it, active(block)));
  }

  void add_barrier(const Instruction& it, BlockIndex block) {
    for (const BlockIndex other : shapes_.parked[block]) {
      if (awaited_.contains(other))
        add("if (", waiting_at(other), ") ", code_.fail("fail_divergence", it, active(block)));
    }
    if (it.detail != 0) add("turns.vote(", code_.mask(it.operands[2]), " & ", active(block), ");\n");
    end_node(Node::Barrier);
    if (!pauses_.empty()) add("if (turns.holds_barrier) {\nturns.pass(", node_, ");\ngoto resume;\n}\n");
    if (it.detail != 0) code_.define(it.results[0], "turns.votes");
  }

  void end_node(Node::Ending ending) {
    nodes_[node_].ending = ending;
    nodes_[node_].successors = {static_cast<uint32_t>(nodes_.size())};
    node_ = nodes_.size();
    code_.stretch = &nodes_.emplace_back();
    nodes_[node_].follows_pause = ending == Node::Pause;
  }

  void add_route(BlockIndex from, const Route& route) {
    const bool parts = route.taken.size() == 2;
    if (parts) set("taking", "Mask", concat(code_.mask(ssa_.function.blocks[from].condition), " & ", active(from)));
    for (const BlockIndex to : route.taken) {
      const std::string lanes = !parts ? active(from)
                                : to == route.taken[0]
                                    ? code_.read("taking", "Mask")
                                    : concat('(', active(from), " & ~", code_.read("taking", "Mask"), ')');
      const bool blends = shapes_.blends(from, to);
      const size_t edge = std::ranges::find(ssa_.predecessors[to], from) - ssa_.predecessors[to].begin();
      // Few lanes leave a loop in most rounds.
      if (parts && blends && !ssa_.phis[to].empty()) add("if (", lanes, ") ");
      add("{\n");
      for (const Phi& phi : ssa_.phis[to]) {
        if (phi.inputs[edge]) code_.pass_to_phi(phi.result, *phi.inputs[edge], blends ? lanes : "");
        if (!phi.inputs[edge] && !blends) code_.clear_phi(phi.result);
      }
      add("}\n");
      set(concat("at_", to), "Mask", blends ? concat(waiting_at(to), " | ", lanes) : lanes);
    }
    for (const BlockIndex next : route.candidates) {
      if (next != route.candidates.back()) add("if (", waiting_at(next), ") ");
      add("{\n");
      for (const BlockIndex empty : shapes_.parked[next]) {
        if (route.waiting.contains(empty)) continue;
        set(concat("at_", empty), "Mask", "0");
        for (const Phi& phi : ssa_.phis[empty]) code_.clear_phi(phi.result);
      }
      add("goto node_", next, ";\n}\n");
      nodes_[node_].successors.insert(next);
    }
  }

  // Most rounds do not pause, so the loop's values stay local, and are copied. Their names are added to `kept`.
  std::string pause(uint32_t last, const std::vector<uint32_t>& live, std::set<std::string>& kept) const {
    const uint32_t next = nodes_[last].next();
    std::string save, restore;
    for (const uint32_t variable : live) {
      const std::string& name = code_.variables[variable].name;
      if (saved_.contains(name)) continue;
      kept.insert(name);
      save += concat("own->", name, " = ", name, ";\n");
      restore += concat(name, " = own->", name, ";\n");
    }
    return concat("if (turns.has_rounds_left()) goto node_", next, ";\n", save, "turns.pause(", next, ");\n",
                  next_turn_after(last), resume_label(next), ":\n", restore, "goto node_", next, ";\n");
  }

  std::string resume_label(uint32_t node) const {
    return concat(nodes_[node].follows_pause ? "restore_" : "node_", node);
  }

  // The next gang most likely resumes where this one did, so those places are tested first.
  std::string next_turn_after(uint32_t last) const {
    const Lists earlier = predecessors();
    std::string text;
    std::set<uint32_t> seen;
    for (std::vector<uint32_t> pending{last}; !pending.empty();) {
      const uint32_t node = pending.back();
      pending.pop_back();
      if (!seen.insert(node).second) continue;
      if (node == 0 || node >= ssa_.function.blocks.size()) {
        text += concat("if (own->resume == ", node, ") goto ", resume_label(node), ";\n");
      } else {
        std::ranges::copy(earlier[node], std::back_inserter(pending));
      }
    }
    return text + "goto resume;\n";
  }

  std::string dispatch() const {
    std::string text =
        "gang_ended:\nif (--turns.running == 0) continue;\nturns.pass(kEnded);\nresume:\nswitch (own->resume) {\ncase "
        "0: goto node_0;\n";
    for (size_t node = ssa_.function.blocks.size(); node < nodes_.size(); ++node)
      text += concat("case ", node, ": goto ", resume_label(node), ";\n");
    return text + "default: turns.pass(kEnded); goto resume;\n}\n";
  }

  std::span<const std::string> line_directives_;
  const Shapes& shapes_;
  const Ssa& ssa_;
  const std::set<std::string>& saved_;
  Expressions code_;
  std::vector<Node> nodes_;
  uint32_t node_ = 0;
  std::set<BlockIndex> awaited_, pauses_;
  std::set<std::tuple<BlockIndex, Effect, Register>> checked_;
};

}  // namespace

// The first pass finds out what must be saved.
std::string emit(const Shapes& shapes, double cycles_per_thread, std::span<const std::string> line_directives) {
  return Emitter(shapes, Emitter(shapes, {}).live_across_barriers(), line_directives).text(cycles_per_thread);
}

}  // namespace accy::generator::vectorize
