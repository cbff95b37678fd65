#include "cluster.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>

#include "heap.hpp"

namespace accy::emulator {
namespace {

// How often lanes go round a polling loop before the rest of their warp may pass them.
constexpr u32 kPollsBeforeBenching = 48;
// Any other loop gives way after this many, in case it waits in a way that the generator did not see.
constexpr u32 kRoundsInATurn = 1 << 16;

}  // namespace

Cluster::Cluster(Grid& grid, u8* constants)
    : grid_(grid),
      kernel_(grid.kernel),
      block_warps_((grid.block_threads + kWarpSize - 1) / kWarpSize),
      blocks_(volume(grid.cluster_size)),
      warps_(blocks_.size() * block_warps_),
      order_(warps_.size()),
      shared_span_((blocks_.size() - 1) * kSharedWindow + grid.shared_bytes),
      block_cells_(grid.shared_bytes / kernel_.shared_granule + 1),
      registers_(warps_.size() * kernel_.register_rows * Registers::kRowBytes),
      shared_(shared_span_),
      stacks_(warps_.size() * kWarpSize * kernel_.stack_bytes),
      is_strict_(grid.call.strict != 0),
      races_(warps_.size(), is_strict_ ? blocks_.size() * block_cells_ : 0) {
  std::iota(order_.begin(), order_.end(), 0);
  for (const u32 index : order_) {
    Warp& warp = warps_[index];
    warp.index = index;
    warp.block = index / block_warps_;
    warp.first_thread = index % block_warps_ * kWarpSize;
    warp.registers = {registers_.data() + index * kernel_.register_rows * Registers::kRowBytes, constants};
    warp.poison.resize(is_strict_ ? kernel_.register_rows : 0);
    warp.calls.resize(kernel_.functions.size != 0 ? kWarpSize : 0);
  }
}

void Cluster::start(u64 index) {
  const Triple shape = grid_.cluster_size;
  const Triple corner = position(index, {grid_.size[0] / shape[0], grid_.size[1] / shape[1], grid_.size[2] / shape[2]});
  for (u32 rank = 0; rank < blocks_.size(); ++rank) {
    const Triple offset = position(rank, shape);
    for (int axis = 0; axis < 3; ++axis) blocks_[rank].index[axis] = corner[axis] * shape[axis] + offset[axis];
    blocks_[rank].live_threads = grid_.block_threads;
  }
  for (Warp& warp : warps_) {
    warp.live = kAllLanes >> (kWarpSize - std::min(kWarpSize, grid_.block_threads - warp.first_thread));
    warp.ready = {{kernel_.entry, warp.live}};
    warp.benched = warp.has_awaited = warp.polls = warp.rounds = 0;
    warp.has_poison = false;
    for (u32 lane = 0; lane < kWarpSize; ++lane) warp.frame[lane] = stack_of(warp, lane);
    for (std::vector<CallRecord>& records : warp.calls) records.clear();
  }
  random_ = mix(grid_.call.seed + index);
  races_.start();
}

Cluster::State Cluster::run() {
  has_progressed_ = false;
  for (;;) {
    for (size_t i = order_.size(); grid_.call.seed != 0 && i > 1; --i)
      std::swap(order_[i - 1], order_[mix(++random_) % i]);
    bool has_run = false, polls = false;
    for (const u32 index : order_) {
      has_run |= !warps_[index].ready.empty();
      polls |= run_warp(warps_[index]);
    }
    if (polls) return has_progressed_ ? State::Polling : State::Stalled;
    if (std::ranges::all_of(blocks_, [](const Block& block) { return block.live_threads == 0; })) return State::Ended;
    if (!has_run) throw deadlock();
  }
}

size_t Cluster::hash_of_registers() const {
  const size_t bytes = warps_.size() * kernel_.register_rows * Registers::kRowBytes;
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(registers_.data()), bytes});
}

Fault Cluster::endless_wait() const {
  return fault(*last_poller_, first_lane(last_poll_.lanes), kernel_.code[last_poll_.pc],
               "this loop has waited for seconds, while no thread of the grid has changed anything or ended");
}

// The lanes with the lowest pc run first, so that those which took different paths meet again.
bool Cluster::run_warp(Warp& warp) {
  while (!warp.ready.empty()) {
    auto next = std::find_if(warp.ready.rbegin(), warp.ready.rend(),
                             [&](Group group) { return (group.lanes & ~warp.benched) != 0; });
    if (next == warp.ready.rend()) {
      warp.benched = 0;
      next = warp.ready.rbegin();
    }
    const Group group = *next;
    warp.ready.erase(std::next(next).base());
    if (run_group(warp, group)) return true;
  }
  return false;
}

// Runs until the lanes part, wait, end or catch up with others.
bool Cluster::run_group(Warp& warp, Group group) {
  auto [pc, lanes] = group;
  u32 others = UINT32_MAX;
  for (const Group& other : warp.ready) others = other.pc > pc ? other.pc : others;
  while (pc < others) {
    const Instruction& it = kernel_.code[pc];
    if (it.opcode >= static_cast<u8>(Effect::kCount)) {
      compute(warp, it, lanes);
      ++pc;
      continue;
    }
    switch (Effect{it.opcode}) {
      case Effect::Special:
      case Effect::ActiveMask: read_special(warp, it, lanes); break;
      case Effect::Load:
      case Effect::Store:
      case Effect::Atomic: access(warp, it, lanes); break;
      case Effect::Fence:
        std::atomic_thread_fence(std::memory_order_seq_cst);
        races_.publish(warp.index);
        break;
      case Effect::Sleep: break;
      case Effect::WarpSync:
      case Effect::Shuffle:
      case Effect::Ballot:
      case Effect::Match:
      case Effect::Reduce:
        if (!join_collective(warp, pc, lanes)) return false;
        break;
      case Effect::Barrier:
      case Effect::BarrierArrive:
      case Effect::ClusterArrive:
      case Effect::ClusterWait: arrive_at_barrier(warp, pc, lanes); return false;
      case Effect::AwaitPrevious: warp.has_awaited |= lanes; break;
      case Effect::Jump:
      case Effect::Branch: {
        const Mask taking = lanes_taking(warp, it, lanes);
        if (taking == 0) break;
        if (taking != lanes || (it.flags & kPolls) != 0) {
          warp.make_ready(it.offset, taking);
          if (taking != lanes) warp.make_ready(pc + 1, lanes & ~taking);
          if ((it.flags & kPolls) == 0) return false;
          if (++warp.polls % kPollsBeforeBenching == 0) warp.benched |= lanes;
          last_poller_ = &warp;
          last_poll_ = {pc, lanes};
          return true;
        }
        if (static_cast<u32>(it.offset) <= pc && ++warp.rounds % kRoundsInATurn == 0) {
          warp.make_ready(it.offset, lanes);
          warp.benched |= lanes;
          has_progressed_ = true;
          return true;
        }
        pc = it.offset;
        continue;
      }
      case Effect::Call: call(warp, pc, lanes); return false;
      case Effect::Return: return_from_call(warp, lanes); return false;
      case Effect::Exit: exit(warp, lanes); return false;
      default: run_library_call(warp, it, lanes);
    }
    ++pc;
  }
  warp.make_ready(pc, lanes);
  return false;
}

Mask Cluster::lanes_taking(const Warp& warp, const Instruction& branch, Mask lanes) const {
  if (Effect{branch.opcode} == Effect::Jump) return lanes;
  // Lanes that hold a value from an inactive one often branch on it, and then drop what they computed.
  if (warp.poison_of(branch.operands[0]).cause == Poison::kUnwritten)
    refuse_poison(warp, branch, branch.operands[0], lanes, "decides a branch");
  const u32* predicates = warp.registers.lanes<u32>(branch.operands[0]);
  static constexpr auto kLaneBits = [] {
    std::array<u32, kWarpSize> bits{};
    for (u32 lane = 0; lane < kWarpSize; ++lane) bits[lane] = 1U << lane;
    return bits;
  }();
  Mask holds = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) holds |= predicates[lane] & kLaneBits[lane];
  return lanes & (branch.detail != 0 ? holds : ~holds);
}

void Cluster::read_special(Warp& warp, const Instruction& it, Mask lanes) {
  warp.set_poison(it.operands[0], lanes);
  const auto write = [&](auto value_of) {
    auto* values = warp.registers.lanes<decltype(value_of(0))>(it.operands[0]);
    if (lanes != kAllLanes) return for_each_lane(lanes, [&](u32 lane) { values[lane] = value_of(lane); });
    for (u32 lane = 0; lane < kWarpSize; ++lane) values[lane] = value_of(lane);
  };
  const auto fill = [&](auto value) { write([=](u32) { return value; }); };
  if (Effect{it.opcode} == Effect::ActiveMask) return fill(lanes);
  const u32 axis = it.detail % 3, first = warp.first_thread;
  const Triple size = grid_.block_size;
  switch (Special{it.detail}) {
    case Special::ThreadX:
    case Special::ThreadY:
    case Special::ThreadZ:
      if (size[0] != grid_.block_threads) return write([&](u32 lane) { return position(first + lane, size)[axis]; });
      if (axis != 0) return fill(0U);
      [[fallthrough]];
    case Special::Thread: return write([=](u32 lane) { return first + lane; });
    case Special::BlockSizeX:
    case Special::BlockSizeY:
    case Special::BlockSizeZ: return fill(size[axis]);
    case Special::BlockX:
    case Special::BlockY:
    case Special::BlockZ: return fill(blocks_[warp.block].index[axis]);
    case Special::GridSizeX:
    case Special::GridSizeY:
    case Special::GridSizeZ: return fill(grid_.size[axis]);
    case Special::ClusterSizeX:
    case Special::ClusterSizeY:
    case Special::ClusterSizeZ: return fill(grid_.cluster_size[axis]);
    case Special::DynamicSharedBytes: return fill(grid_.call.shared_bytes);
    case Special::StackBytes: return fill(kernel_.stack_bytes);
    case Special::Stack: return write([&](u32 lane) { return stack_of(warp, lane); });
    case Special::Window: return fill(warp.block * kSharedWindow);
    case Special::SharedMemory: return fill(shared_.address());
    case Special::Frame: return write([&](u32 lane) { return warp.frame[lane]; });
    case Special::Arguments: return write([&](u32 lane) { return warp.arguments[lane]; });
    case Special::Parameters: return fill(grid_.parameters.address());
    case Special::GridBarrier:
      return fill(grid_.call.cooperative != 0 ? reinterpret_cast<u64>(grid_.barrier_words) : 0);
    case Special::Clock: return fill(read_clock());
    case Special::Variable: return fill(reinterpret_cast<u64>(kernel_.module->variables[it.offset].address));
  }
}

void Cluster::run_library_call(Warp& warp, const Instruction& it, Mask lanes) {
  const auto operand = [&](int index, u32 lane) -> u64& { return warp.registers.lanes<u64>(it.operands[index])[lane]; };
  for_each_lane(lanes, [&](u32 lane) {
    switch (Effect{it.opcode}) {
      case Effect::Print: return print(operand(0, lane), operand(1, lane));
      case Effect::Allocate:
        operand(0, lane) = heap.allocate(operand(1, lane));
        return warp.set_poison(it.operands[0], lanes);
      case Effect::Free:
        if (heap.free(operand(0, lane))) return;
        throw fault(warp, lane, it, "this frees memory that malloc did not give, or that is free already");
      case Effect::AssertFailed: throw fault(warp, lane, it, Grid::assert_text(operand(0, lane)));
      default: throw fault(warp, lane, it, grid_.trap_text());
    }
  });
}

// All functions use the same registers, so a call saves the lane's.
void Cluster::call(Warp& warp, u32 pc, Mask lanes) {
  const Instruction& it = kernel_.code[pc];
  for_each_lane(lanes, [&](u32 lane) {
    const u64 number = warp.registers.lanes<u64>(it.operands[0])[lane] - 1;
    if (number >= kernel_.functions.size || kernel_.functions[number] == kNoFunction)
      throw fault(warp, lane, it, "a call through a pointer that leads to no function");
    if (warp.frame[lane] + it.offset + kernel_.largest_frame > stack_of(warp, lane) + kernel_.stack_bytes)
      throw fault(warp, lane, it, format("the calls overflow the thread's stack of %u bytes", kernel_.stack_bytes));
    CallRecord record{
        pc + 1, warp.frame[lane], warp.arguments[lane], {}, warp.has_poison ? warp.poison : std::vector<Poison>()};
    for (u32 row = 0; row < kernel_.register_rows; row += row < kernel_.wide_rows ? 2 : 1) {
      record.registers.push_back(row < kernel_.wide_rows ? warp.registers.lanes<u64>(row)[lane]
                                                         : warp.registers.lanes<u32>(row)[lane]);
    }
    warp.calls[lane].push_back(std::move(record));
    warp.arguments[lane] = warp.registers.lanes<u64>(it.operands[1])[lane];
    warp.frame[lane] += it.offset;
    warp.make_ready(kernel_.functions[number], 1U << lane);
  });
}

void Cluster::return_from_call(Warp& warp, Mask lanes) {
  for_each_lane(lanes, [&](u32 lane) {
    const CallRecord& record = warp.calls[lane].back();
    u16 row = 0;
    for (const u64 value : record.registers) {
      warp.set_poison(row, 1U << lane, record.poison.empty() ? Poison{} : record.poison[row]);
      if (row < kernel_.wide_rows) {
        warp.registers.lanes<u64>(row++)[lane] = value;
      } else {
        warp.registers.lanes<u32>(row)[lane] = value;
      }
      ++row;
    }
    warp.frame[lane] = record.frame;
    warp.arguments[lane] = record.arguments;
    warp.make_ready(record.return_pc, 1U << lane);
    warp.calls[lane].pop_back();
  });
}

}  // namespace accy::emulator
