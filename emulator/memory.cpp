// Loads, stores and atomics on the interpreter.
#include <accy/emulator/updates.hpp>
#include <cstring>
#include <type_traits>

#include "cluster.hpp"

namespace accy::emulator {
namespace {

// A register is 32 bits wide, at least.
template <typename Word>
using Held = std::conditional_t<sizeof(Word) == 8, u64, u32>;

// A lane's values move as one access, because look-backs keep a flag and its payload in one vector.
template <typename Word, u32 Count>
void load(const Registers& registers, const Instruction& it, Mask lanes, const u64* addresses) {
  for_each_lane(lanes, [&](u32 lane) {
    Vector<Word, Count> values;
    std::memcpy(&values, reinterpret_cast<const void*>(addresses[lane]), sizeof values);
    asm("" : "+m"(values));
    for (u32 i = 0; i < Count; ++i) registers.lanes<Held<Word>>(it.operands[i])[lane] = values[i];
  });
}

template <typename Word, u32 Count>
void store(const Registers& registers, const Instruction& it, Mask lanes, const u64* addresses) {
  for_each_lane(lanes, [&](u32 lane) {
    Vector<Word, Count> values{};
    for (u32 i = 0; i < Count; ++i) values[i] = registers.lanes<Held<Word>>(it.operands[i + 1])[lane];
    if constexpr (Count > 1) asm("" : "+m"(values));
    std::memcpy(reinterpret_cast<void*>(addresses[lane]), &values, sizeof values);
  });
}

template <typename Word>
void move_words(const Registers& registers, const Instruction& it, Mask lanes, const u64* addresses) {
  const bool loads = Effect{it.opcode} == Effect::Load;
  if (it.count == 1) return (loads ? load<Word, 1> : store<Word, 1>)(registers, it, lanes, addresses);
  if (it.count == 2) return (loads ? load<Word, 2> : store<Word, 2>)(registers, it, lanes, addresses);
  (loads ? load<Word, 4> : store<Word, 4>)(registers, it, lanes, addresses);
}

// Returns whether any word changed.
template <typename U, typename Word = typename U::Word>
bool update_lanes(const Registers& registers, const Instruction& it, Mask lanes, const u64* addresses) {
  bool has_changed = false;
  for_each_lane(lanes, [&](u32 lane) {
    const Word b = registers.lanes<Held<Word>>(it.operands[2])[lane],
               c = registers.lanes<Held<Word>>(it.operands[3])[lane];
    const Word old = update_word<U>(addresses[lane], it.space == Space::Shared, b, c);
    registers.lanes<Held<Word>>(it.operands[0])[lane] = old;
    has_changed |= U::apply(old, b, c) != old;
  });
  return has_changed;
}

#define ACCY_UPDATE_HANDLER(name, ...) update_lanes<update::name>,
constexpr std::array kUpdateHandlers{ACCY_UPDATES(ACCY_UPDATE_HANDLER)};

}  // namespace

void Cluster::access(Warp& warp, const Instruction& it, Mask lanes) {
  const Effect effect{it.opcode};
  const u16 slot = it.operands[effect == Effect::Load ? it.count : effect == Effect::Atomic ? 1 : 0];
  u64 addresses[kWarpSize];
  if (it.space == Space::Shared || it.space == Space::Parameter) {
    const u64 base = it.space == Space::Shared ? shared_.address() : grid_.parameters.address();
    const u32* offsets = warp.registers.lanes<u32>(slot);
    for (u32 lane = 0; lane < kWarpSize; ++lane) addresses[lane] = base + (offsets[lane] + it.offset);
  } else {
    const u64* bases = warp.registers.lanes<u64>(slot);
    for (u32 lane = 0; lane < kWarpSize; ++lane) addresses[lane] = bases[lane] + it.offset;
  }
  if (is_strict_) {
    refuse_poison(warp, it, slot, lanes, "is used as an address");
    check_access(warp, it, lanes, addresses);
  }

  if (effect == Effect::Atomic) {
    has_progressed_ |= kUpdateHandlers[it.detail](warp.registers, it, lanes, addresses);
    return;
  }
  has_progressed_ |= effect == Effect::Store;
  switch (it.width) {
    case 1: return move_words<u8>(warp.registers, it, lanes, addresses);
    case 2: return move_words<u16>(warp.registers, it, lanes, addresses);
    case 4: return move_words<u32>(warp.registers, it, lanes, addresses);
    default: return move_words<u64>(warp.registers, it, lanes, addresses);
  }
}

}  // namespace accy::emulator
