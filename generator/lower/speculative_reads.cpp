#include "lower/speculative_reads.hpp"

#include <map>

namespace accy::generator::lower {
namespace {

// A value that is no copy of another, and an offset from it.
using Word = std::pair<uint64_t, uint32_t>;

// Follows addresses through copies and added constants. It takes the blocks in order as if they all ran, which is good
// enough for a guess.
class Words {
 public:
  explicit Words(const Function& function) : function_(function), held_(function.registers.size()) {
    for (Word& word : held_) word = {next_++, 0};
  }

  Word accessed_by(const Instruction& it) const { return moved(it.operands[0], it.offset); }

  void run(const Instruction& it) {
    using enum Operation;
    const bool adds = (it.is(Add32) || it.is(Add64)) && function_.registers[it.operands[1]].constant;
    const bool copies = it.is(Move32) || it.is(Move64) || it.is(WidenU) || it.is(Narrow);
    for (const Register result : it.results) {
      held_[result] = adds     ? moved(it.operands[0], *function_.registers[it.operands[1]].constant)
                      : copies ? held_[it.operands[0]]
                               : Word{next_++, 0};
    }
  }

 private:
  Word moved(Register base, uint32_t bytes) const { return {held_[base].first, held_[base].second + bytes}; }

  const Function& function_;
  std::vector<Word> held_;
  uint64_t next_ = 0;
};

}  // namespace

void find_speculative_reads(Function& function) {
  Words words(function);
  std::map<Word, Instruction*> reads;
  for (Block& block : function.blocks) {
    for (Instruction& it : block.code) {
      if (it.is(Effect::Barrier)) reads.clear();
      if (it.is(Effect::Load)) reads[words.accessed_by(it)] = &it;
      if (it.is(Effect::Atomic)) {
        if (const auto read = reads.find(words.accessed_by(it)); read != reads.end())
          read->second->flags |= emulator::kSpeculative;
      }
      words.run(it);
    }
  }
}

}  // namespace accy::generator::lower
