// Which loops may be waiting for another thread. Those are never translated, and the interpreter leaves them at each
// round.
#include <algorithm>
#include <set>

#include "lower/flow.hpp"

namespace accy::generator::lower {
namespace {

class PollingTest {
 public:
  PollingTest(const Function& function, const Loop& loop)
      : function_(function), blocks_(&function.blocks[loop.header], loop.latch - loop.header + 1) {}

  bool polls() const {
    if (any([](const Instruction& it) { return it.is(Effect::Sleep) || it.is(Effect::Call); })) return true;
    const std::set<Register> read = results_of([](const Instruction& it) { return it.is_access(); });
    const std::set<Register> observed = results_of([&](const Instruction& it) { return may_observe_others(it, read); });
    return std::ranges::any_of(blocks_, [&](const Block& block) {
      return block.successors.size() == 2 && observed.contains(block.condition);
    });
  }

 private:
  bool any(const auto& holds) const {
    return std::ranges::any_of(blocks_, [&](const Block& block) { return std::ranges::any_of(block.code, holds); });
  }

  // And all that the loop computes from them.
  std::set<Register> results_of(const auto& is_source) const {
    std::set<Register> found;
    bool is_in_memory = false;  // so that a plain load may find it too
    const auto is_found = [&](Register each) { return found.contains(each); };
    for (size_t before = SIZE_MAX; before != found.size() + size_t{is_in_memory};) {
      before = found.size() + size_t{is_in_memory};
      for (const Block& block : blocks_) {
        for (const Instruction& it : block.code) {
          const bool depends = is_source(it) || std::ranges::any_of(it.operands, is_found);
          is_in_memory |= it.is(Effect::Fence) || (depends && it.is(Effect::Store) && it.space != Space::Global);
          if (depends || (is_in_memory && it.is(Effect::Load))) found.insert(it.results.begin(), it.results.end());
        }
      }
    }
    return found;
  }

  bool may_observe_others(const Instruction& it, const std::set<Register>& read) const {
    if (!it.is(Effect::Atomic)) return it.is(Effect::Load) && it.is_strong();
    const std::optional<uint64_t> operand = function_.registers[it.operands[1]].constant;
    switch (Update{it.detail}) {
      // One that expects what it has read retries only when another thread has got on.
      case Update::Swap16:
      case Update::Swap32:
      case Update::Swap64: return !read.contains(it.operands[1]);
      // Taking a ticket does not wait, unless the loop may give it back.
      case Update::Add32:
      case Update::Add64:
      case Update::Increment:
        return operand == 0 ||
               any([&](const Instruction& other) { return other.is(Effect::Atomic) && undoes(other, it); });
      default: return true;
    }
  }

  bool undoes(const Instruction& other, const Instruction& taking) const {
    const auto amount = [&](const Instruction& it) { return function_.registers[it.operands[1]].constant; };
    const bool adds_alike = other.detail == taking.detail &&
                            (amount(other) ? amount(other) == amount(taking) : other.operands[1] == taking.operands[1]);
    const bool is_same_word =
        other.operands[0] == taking.operands[0] || (other.object == taking.object && amount(other) >= 1U << 31);
    return is_same_word && other.offset == taking.offset && !adds_alike;
  }

  const Function& function_;
  std::span<const Block> blocks_;
};

}  // namespace

void find_polling_loops(Function& function) {
  for (Loop& loop : function.loops) loop.polls = PollingTest(function, loop).polls();
}

}  // namespace accy::generator::lower
