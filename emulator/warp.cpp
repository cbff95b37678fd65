#include "warp.hpp"

#include <accy/emulator/operations.hpp>
#include <algorithm>
#include <utility>

namespace accy::emulator {
namespace {

template <typename Operation, typename Result, typename... Operands, size_t... Index>
void compute_lanes(const Registers& registers, const Instruction& it, Mask lanes, Result (*)(Operands...),
                   std::index_sequence<Index...>) {
  [&](Result* result, const Operands*... operands) {
    if (lanes != kAllLanes) return for_each_lane(lanes, [&](u32 i) { result[i] = Operation::apply(operands[i]...); });
#pragma GCC ivdep
    for (u32 i = 0; i < kWarpSize; ++i) result[i] = Operation::apply(operands[i]...);
  }(registers.lanes<Result>(it.operands[0]), registers.lanes<Operands>(it.operands[Index + 1])...);
}

template <typename Result, typename... Operands>
constexpr size_t count_operands(Result (*)(Operands...)) {
  return sizeof...(Operands);
}

struct Handler {
  void (*run)(const Registers&, const Instruction&, Mask);
  u32 operands;
};

template <typename Operation>
constexpr Handler handler() {
  constexpr size_t kOperands = count_operands(typename Operation::Signature{});
  return {[](const Registers& registers, const Instruction& it, Mask lanes) {
            compute_lanes<Operation>(registers, it, lanes, typename Operation::Signature{},
                                     std::make_index_sequence<kOperands>());
          },
          kOperands};
}

#define ACCY_HANDLER(name, ...) handler<operation::name>(),
constexpr Handler kHandlers[] = {ACCY_OPERATIONS(ACCY_HANDLER)};

#define ACCY_NAME(name, ...) name,
enum class Name : u8 { ACCY_OPERATIONS(ACCY_NAME) };

template <typename T>
Mask lanes_where_zero(const Warp& warp, u16 slot) {
  Mask zero = 0;
  for (u32 i = 0; i < kWarpSize; ++i) zero |= Mask{warp.registers.lanes<T>(slot)[i] == 0} << i;
  return zero;
}

// A result is poisoned if an operand is, unless the other operands settle it.
Poison poison_of_result(const Warp& warp, const Instruction& it, Name name, u32 operands) {
  Poison from[3];
  for (u32 i = 0; i < std::min(operands, 3U); ++i) from[i] = warp.poison_of(it.operands[i + 1]);
  if ((from[0].lanes | from[1].lanes | from[2].lanes) == 0) return {};
  const bool is_wide_select = name == Name::Select64 || name == Name::SelectF64;
  if (is_wide_select || name == Name::Select32 || name == Name::SelectF32) {
    const Mask takes_last =
        is_wide_select ? lanes_where_zero<u64>(warp, it.operands[1]) : lanes_where_zero<u32>(warp, it.operands[1]);
    from[1].lanes &= ~takes_last;
    from[2].lanes &= takes_last;
  } else if (name == Name::And32 || name == Name::Or32) {
    const auto settles = [&](int side) {
      Mask settled = 0;
      const u32* values = warp.registers.lanes<u32>(it.operands[side + 1]);
      for (u32 i = 0; i < kWarpSize; ++i) settled |= Mask{values[i] == (name == Name::And32 ? 0 : ~0U)} << i;
      return settled & ~from[side].lanes;
    };
    const Mask settled = settles(0) | settles(1);
    from[0].lanes &= ~settled;
    from[1].lanes &= ~settled;
  }
  Poison result = from[0].lanes != 0 ? from[0] : from[1].lanes != 0 ? from[1] : from[2];
  result.lanes = from[0].lanes | from[1].lanes | from[2].lanes;
  if (result.cause == Poison::kPadding && name != Name::Move32 && name != Name::Move64)
    result.cause = Poison::kUnwritten;
  return result;
}

}  // namespace

void compute(Warp& warp, const Instruction& it, Mask lanes) {
  const u8 index = it.opcode - static_cast<u8>(Effect::kCount);
  if (warp.has_poison)
    warp.set_poison(it.operands[0], lanes, poison_of_result(warp, it, Name{index}, kHandlers[index].operands));
  kHandlers[index].run(warp.registers, it, lanes);
}

void Warp::set_poison(u16 slot, Mask written, Poison now) {
  now.lanes &= written;
  if (now.lanes == 0 && !has_poison) return;
  if (!std::exchange(has_poison, true)) std::ranges::fill(poison, Poison{});
  const Mask kept = poison[slot].lanes & ~written;
  if (now.lanes != 0) poison[slot] = now;
  poison[slot].lanes = kept | now.lanes;
}

void Warp::make_ready(u32 pc, Mask lanes) {
  auto after = ready.end();
  while (after != ready.begin() && after[-1].pc < pc) --after;
  if (after != ready.begin() && after[-1].pc == pc) {
    after[-1].lanes |= lanes;
  } else {
    ready.insert(after, {pc, lanes});
  }
}

void Warp::wait_at(u32 pc, Mask lanes) {
  if (lanes == kAllLanes) return void(std::ranges::fill(waiting_pc, pc));
  for_each_lane(lanes, [&](u32 lane) { waiting_pc[lane] = pc; });
}

void Warp::release(Mask lanes) {
  while (lanes != 0) {
    const u32 pc = waiting_pc[first_lane(lanes)];
    Mask together = 0;
    for (u32 i = 0; i < kWarpSize; ++i) together |= Mask{waiting_pc[i] == pc} << i;
    make_ready(pc + 1, lanes & together);
    lanes &= ~together;
  }
}

}  // namespace accy::emulator
