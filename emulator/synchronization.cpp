// Warp collectives and barriers. Threads that have exited count as arrived, as on a GPU.
#include <accy/emulator/updates.hpp>
#include <algorithm>
#include <bit>

#include "cluster.hpp"

namespace accy::emulator {
namespace {

bool has_result(const Instruction& it) { return Effect{it.opcode} != Effect::WarpSync; }

Mask members_of(const Warp& warp, const Instruction& it, u32 lane) {
  return warp.registers.lanes<u32>(it.operands[has_result(it) ? 1 : 0])[lane];
}

const char* name_of(const Instruction& it) {
  switch (Effect{it.opcode}) {
    case Effect::WarpSync: return "__syncwarp";
    case Effect::Shuffle: return "a shuffle";
    case Effect::Ballot: return "a vote";
    case Effect::Match: return "a match";
    case Effect::Reduce: return "a warp reduction";
    case Effect::ClusterWait: return "a cluster barrier";
    default: return "a barrier";
  }
}

u32 combine(Update update, u32 a, u32 b) {
#define ACCY_COMBINE(name, ...) \
  if (update == Update::name) return update::name::apply(a, b);
  ACCY_UPDATES(ACCY_COMBINE)
#undef ACCY_COMBINE
  return a;
}

}  // namespace

// Lanes may meet from different instructions of the same kind, so each reads and writes the operands of its own.
template <typename InstructionOf>
void Cluster::exchange(Warp& warp, Mask lanes, InstructionOf instruction_of) {
  const Instruction& any = instruction_of(first_lane(lanes));
  const Effect effect{any.opcode};
  if (is_strict_) races_.synchronize_lanes(warp.index, lanes == warp.live ? kAllLanes : lanes);
  if (effect == Effect::WarpSync) return;

  u64 values[kWarpSize];
  Poison offered;
  u32 total = effect == Effect::Reduce ? warp.registers.lanes<u32>(any.operands[2])[first_lane(lanes)] : 0;
  for_each_lane(lanes, [&](u32 lane) {
    const u16 slot = instruction_of(lane).operands[2];
    values[lane] =
        effect == Effect::Match ? warp.registers.lanes<u64>(slot)[lane] : warp.registers.lanes<u32>(slot)[lane];
    if (const Poison poison = warp.poison_of(slot); has_lane(poison.lanes, lane))
      offered = {offered.lanes | 1U << lane, poison.place, poison.cause};
    if (effect == Effect::Ballot) total |= values[lane] & 1U << lane;
    if (effect == Effect::Reduce && lane != first_lane(lanes)) total = combine(Update{any.detail}, total, values[lane]);
  });

  for_each_lane(lanes, [&](u32 lane) {
    const Instruction& it = instruction_of(lane);
    u32 result = total;
    // Code often masks out the bits of a vote or a match that it knows to be undefined.
    Poison poison{effect == Effect::Reduce && offered.lanes != 0 ? kAllLanes : 0, offered.place, offered.cause};
    if (effect == Effect::Match) {
      for_each_lane(lanes, [&](u32 other) { result |= Mask{values[other] == values[lane]} << other; });
    } else if (effect == Effect::Shuffle) {
      const u32 source = warp.registers.lanes<u32>(it.operands[3])[lane] % kWarpSize;
      result = has_lane(lanes, source) ? values[source] : 0;
      if (has_lane(offered.lanes, source)) poison.lanes = kAllLanes;
      if (is_strict_ && !has_lane(lanes, source)) poison = {kAllLanes, it.place, Poison::kInactiveLane};
    }
    warp.registers.lanes<u32>(it.operands[0])[lane] = result;
    if (poison.lanes != 0 || warp.has_poison) warp.set_poison(it.operands[0], 1U << lane, poison);
  });
}

bool Cluster::join_collective(Warp& warp, u32 pc, Mask lanes) {
  const Instruction& it = kernel_.code[pc];
  const Mask members = members_of(warp, it, first_lane(lanes));
  Mask differences = 0;
  for_each_lane(lanes, [&](u32 lane) { differences |= members_of(warp, it, lane) ^ members; });
  if (differences == 0 && (members & warp.live) == lanes) {
    exchange(warp, lanes, [&](u32) -> const Instruction& { return it; });
    return true;
  }
  for_each_lane(lanes, [&](u32 lane) {
    if (const Mask own = members_of(warp, it, lane); !has_lane(own, lane))
      throw fault(warp, lane, it, format("lane %u is not in the mask 0x%08x that it gives %s", lane, own, name_of(it)));
  });
  warp.wait_at(pc, lanes);
  warp.in_collective |= lanes;
  complete_collectives(warp);
  return false;
}

void Cluster::complete_collectives(Warp& warp) {
  const auto instruction_of = [&](u32 lane) -> const Instruction& { return kernel_.code[warp.waiting_pc[lane]]; };
  for (Mask left = warp.in_collective; left != 0;) {
    const Instruction& first = instruction_of(first_lane(left));
    const Mask members = members_of(warp, first, first_lane(left));
    Mask alike = 0;
    for_each_lane(left & members, [&](u32 lane) {
      const Instruction& it = instruction_of(lane);
      alike |= Mask{it.opcode == first.opcode && it.detail == first.detail && members_of(warp, it, lane) == members}
               << lane;
    });
    left &= ~alike;
    if (alike != (members & warp.live)) continue;
    exchange(warp, alike, instruction_of);
    warp.in_collective &= ~alike;
    warp.release(alike);
  }
}

void Cluster::arrive(Barrier& barrier, const Warp& warp, Mask lanes) {
  barrier.arrived.resize(warps_.size());
  barrier.waiting.resize(warps_.size());
  barrier.arrived[warp.index] |= lanes;
  barrier.arrivals += std::popcount(lanes);
}

void Cluster::arrive_at_barrier(Warp& warp, u32 pc, Mask lanes) {
  const Instruction& it = kernel_.code[pc];
  const Effect effect{it.opcode};
  const u32 lane = first_lane(lanes);
  warp.wait_at(pc, lanes);
  if (effect == Effect::ClusterWait) {
    const Mask early = cluster_barrier_.arrivals != 0 ? lanes & cluster_barrier_.arrived[warp.index] : 0;
    if (early != 0) cluster_barrier_.waiting[warp.index] |= early;
    return warp.release(lanes & ~early);
  }
  if (effect != Effect::Barrier) warp.release(lanes);
  if (effect == Effect::ClusterArrive) {
    arrive(cluster_barrier_, warp, lanes);
    return open_if_complete(cluster_barrier_, 0, blocks_.size());
  }

  const u16* operands = it.operands + (effect == Effect::Barrier ? 1 : 0);
  const u32 number = warp.registers.lanes<u32>(operands[0])[lane];
  if (number >= blocks_[warp.block].barriers.size())
    throw fault(warp, lane, it, format("there is no barrier %u", number));
  Barrier& barrier = blocks_[warp.block].barriers[number];
  if (barrier.arrivals == 0) barrier.first = &it;
  barrier.expected = warp.registers.lanes<u32>(operands[1])[lane];
  if (is_strict_ && (it.flags & barrier.first->flags & kAligned) != 0 && it.place != barrier.first->place)
    throw fault(warp, lane, it, format("this __syncthreads meets the one at %s", place(barrier.first->place)));
  arrive(barrier, warp, lanes);
  if (effect == Effect::Barrier) {
    barrier.waiting[warp.index] |= lanes;
    if (it.detail != 0)
      for_each_lane(lanes, [&](u32 each) { barrier.votes += warp.registers.lanes<u32>(operands[2])[each] & 1; });
  }
  open_if_complete(barrier, warp.block, 1);
}

void Cluster::open_if_complete(Barrier& barrier, u32 first_block, u32 block_count) {
  if (barrier.arrivals == 0) return;
  u32 live_threads = 0;
  for (u32 block = first_block; block < first_block + block_count; ++block) live_threads += blocks_[block].live_threads;
  if (barrier.expected == 0 && barrier.arrivals < live_threads) return;

  // A barrier with a count takes whole warps.
  meeting_.clear();
  u32 complete_warps = 0;
  bool have_all_come = true;
  for (u32 index = first_block * block_warps_; index < (first_block + block_count) * block_warps_; ++index) {
    const bool is_complete = (warps_[index].live & ~barrier.arrived[index]) == 0;
    if (barrier.expected == 0 && !is_complete) return;
    have_all_come &= is_complete && barrier.arrived[index] == barrier.waiting[index];
    if (is_complete && (barrier.expected == 0 || barrier.arrived[index] != 0)) meeting_.push_back(index);
    complete_warps += is_complete && barrier.arrived[index] != 0 ? 1 : 0;
  }
  // It may be waiting only for threads that have exited.
  const bool counts_exited = have_all_come && barrier.expected <= block_count * block_warps_ * kWarpSize;
  if (complete_warps * kWarpSize < barrier.expected && !counts_exited) return;

  if (is_strict_) races_.synchronize_warps(meeting_);
  for (const u32 index : meeting_) {
    Warp& warp = warps_[index];
    barrier.arrivals -= std::popcount(std::exchange(barrier.arrived[index], 0));
    const Mask waiting = std::exchange(barrier.waiting[index], 0);
    if (waiting != 0 && kernel_.code[warp.waiting_pc[first_lane(waiting)]].detail != 0) {
      for_each_lane(waiting, [&](u32 lane) {
        const Instruction& it = kernel_.code[warp.waiting_pc[lane]];
        warp.registers.lanes<u32>(it.operands[0])[lane] = barrier.votes;
        warp.set_poison(it.operands[0], 1U << lane);
      });
    }
    warp.release(waiting);
  }
  barrier.votes = 0;
}

void Cluster::exit(Warp& warp, Mask lanes) {
  Block& block = blocks_[warp.block];
  warp.live &= ~lanes;
  block.live_threads -= std::popcount(lanes);
  has_progressed_ = true;
  complete_collectives(warp);
  for (Barrier& barrier : block.barriers) {
    open_if_complete(barrier, warp.block, 1);
    // Threads may arrive at a barrier that no others come to, and end.
    if (block.live_threads == 0 && barrier.arrivals != 0) barrier = {};
  }
  open_if_complete(cluster_barrier_, 0, blocks_.size());
}

Fault Cluster::deadlock() const {
  const auto waits_in = [&](const Warp& warp, u32 lane) -> const Instruction& {
    return kernel_.code[warp.waiting_pc[lane]];
  };
  for (const Warp& warp : warps_) {
    if (warp.in_collective == 0) continue;
    const u32 lane = first_lane(warp.in_collective);
    const Instruction& it = waits_in(warp, lane);
    const Mask members = members_of(warp, it, lane);
    std::string cause;
    for_each_lane(members & warp.live, [&](u32 other) {
      const Instruction& theirs = waits_in(warp, other);
      if (!cause.empty() || (&theirs == &it && members_of(warp, it, other) == members)) return;
      cause = format("lane %u waits in %s", other, name_of(theirs));
      if (has_lane(warp.in_collective, other)) cause += format(" with mask 0x%08x", members_of(warp, theirs, other));
      cause += format(" at %s", place(theirs.place));
    });
    return fault(warp, lane, it,
                 format("%s with mask 0x%08x can never complete: %s", name_of(it), members, cause.c_str()));
  }
  const Warp& warp = *std::ranges::find_if(warps_, [](const Warp& each) { return each.live != 0; });
  const Instruction& it = waits_in(warp, first_lane(warp.live));
  std::string cause = "too few threads come to it";
  for (const Warp& other : warps_) {
    for_each_lane(other.live, [&](u32 lane) {
      if (const Instruction& theirs = waits_in(other, lane); &theirs != &it)
        cause = format("other threads wait in %s at %s", name_of(theirs), place(theirs.place));
    });
  }
  return fault(warp, first_lane(warp.live), it, format("%s can never complete: %s", name_of(it), cause.c_str()));
}

}  // namespace accy::emulator
