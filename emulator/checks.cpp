// What the `emulator` device checks of each access to memory.
#include <accy/emulator/updates.hpp>
#include <algorithm>
#include <cstring>
#include <span>

#include "cluster.hpp"
#include "heap.hpp"

namespace accy::emulator {
namespace {

u32 bytes_of(const Instruction& it) { return it.width * it.count; }
bool loads(const Instruction& it) { return Effect{it.opcode} == Effect::Load; }
bool stores(const Instruction& it) { return Effect{it.opcode} == Effect::Store; }

// Cooperative groups clear their barrier's bits one by one, in memory that nothing has written.
bool initializes(const Instruction& it) {
  const Update update{it.detail};
  return Effect{it.opcode} == Effect::Atomic &&
         (update == Update::Exchange32 || update == Update::Exchange64 || update == Update::And32);
}

std::string described(const Instruction& it) {
  return format("%s of %u bytes", loads(it) ? "a read" : stores(it) ? "a write" : "an atomic update", bytes_of(it));
}

bool holds(const auto& region, u64 address, u32 bytes) {
  return region.bytes >= bytes && address - region.begin <= region.bytes - bytes;
}

// So that the later lanes of the same instruction find the value. Returns whether it differs from what was there.
bool store_early(u8* place, u64 value, u32 bytes) {
  if (bytes == 4) return std::exchange(*reinterpret_cast<u32*>(place), value) != static_cast<u32>(value);
  const bool differs = std::memcmp(place, &value, bytes) != 0;
  std::memcpy(place, &value, bytes);
  return differs;
}

}  // namespace

void Cluster::refuse_poison(const Warp& warp, const Instruction& it, u16 slot, Mask lanes, const char* use) const {
  const Poison poison = warp.poison_of(slot);
  if ((poison.lanes & lanes) == 0) return;
  const char* cause = poison.cause != Poison::kInactiveLane ? "was read from unwritten shared memory"
                                                            : "was shuffled from an inactive lane";
  throw fault(warp, first_lane(poison.lanes & lanes), it,
              format("a value that %s at %s %s%s", cause, place(poison.place), use,
                     poison.cause == Poison::kUnwritten ? "; if another thread writes it, a barrier is missing" : ""));
}

// In the block that `offset` leads to.
Cluster::Region Cluster::shared_array(u32 index, u64 offset) const {
  const Extent& array = kernel_.shared_arrays[index];
  const u64 block = std::min<u64>((offset + kSharedWindow / 16) / kSharedWindow, blocks_.size() - 1);
  const bool is_dynamic = index + 1 == kernel_.shared_arrays.size;
  return {array.name, shared_.address() + block * kSharedWindow + array.offset,
          is_dynamic ? grid_.call.shared_bytes : array.bytes, true};
}

// The memory that the address was computed from, or else any that holds it.
std::optional<Cluster::Region> Cluster::own_region(const Warp& warp, const Instruction& it, u32 lane,
                                                   u64 address) const {
  const auto buffer = [&](u32 index) {
    accy_host_buffer& own = grid_.call.buffers[index];
    return Region{grid_.buffer_names[index].c_str(), own.address, own.bytes, own.writable != 0, &own};
  };
  const auto variable = [](const Variable& own) {
    return Region{own.name, reinterpret_cast<u64>(own.address), own.bytes, own.is_writable};
  };
  const Region stack{"local memory", stack_of(warp, lane), kernel_.stack_bytes, true};
  const u64 shared_offset = address - shared_.address();
  switch (it.origin) {
    case Origin::Buffer: return buffer(it.object);
    case Origin::Variable: return variable(kernel_.module->variables[it.object]);
    case Origin::SharedArray: return shared_array(it.object, shared_offset);
    case Origin::Stack: return stack;
    default: break;
  }
  std::optional<Region> found;
  const auto consider = [&](const Region& region) {
    if (holds(region, address, bytes_of(it)) && !(found && found->is_writable)) found = region;
  };
  if (it.space == Space::Shared || shared_offset < shared_span_) {
    for (u32 i = 0; i < kernel_.shared_arrays.size; ++i) consider(shared_array(i, shared_offset));
    return found;
  }
  for (u32 i = 0; i < grid_.call.buffer_count; ++i) consider(buffer(i));
  for (const Variable& each : kernel_.module->variables) consider(variable(each));
  consider(stack);
  consider({"the kernel's parameters", grid_.parameters.address(), grid_.parameter_bytes, false});
  consider({"the grid barrier", reinterpret_cast<u64>(grid_.barrier_words), sizeof grid_.barrier_words, true});
  if (const std::optional<Heap::Allocation> taken = found ? std::nullopt : heap.around(address))
    return Region{"the memory from malloc", taken->address, taken->bytes, true};
  return found;
}

void Cluster::check_access(Warp& warp, const Instruction& it, Mask lanes, const u64* addresses) {
  const u32 bytes = bytes_of(it);
  Poison loaded[4];
  Mask outside_cluster = 0;  // the lanes that touch global memory
  if ((it.flags & kStrong) != 0 && !stores(it)) races_.take_up(warp.index);
  Region region{};
  for_each_lane(it.space == Space::Parameter ? 0 : lanes, [&](u32 lane) {
    const u64 address = addresses[lane], shared_offset = address - shared_.address();
    const bool is_shared = it.space == Space::Shared || shared_offset < shared_span_;
    // Neighbouring lanes mostly touch the same region, which has then been checked.
    if (!holds(region, address, bytes) || it.origin == Origin::Stack) {
      const std::optional<Region> own = own_region(warp, it, lane, address);
      if (own && !holds(*own, address, bytes)) {
        throw fault(warp, lane, it,
                    format("%s at byte %td is outside %s, which has %zu", described(it).c_str(),
                           static_cast<s64>(address - own->begin), own->name, own->bytes));
      }
      if (own && !own->is_writable && !loads(it))
        throw fault(warp, lane, it, format("%s to %s, which is read-only", described(it).c_str(), own->name));
      // A pointer from memory, or in a struct, may lead to any of the application's data.
      if (!own && (is_shared || it.origin != Origin::Unknown || !is_mapped(address))) {
        throw fault(warp, lane, it,
                    format("%s at 0x%zx is outside every %s", described(it).c_str(),
                           is_shared ? shared_offset : address, is_shared ? "shared array" : "buffer"));
      }
      region = own.value_or(Region{"memory", address / 256 * 256, 256, true});
      if (!is_shared && region.begin != stack_of(warp, lane)) check_overlap(warp, it, lanes >> lane << lane, region);
    }
    if (address % bytes != 0) {
      throw fault(
          warp, lane, it,
          format("%s at byte %zu of %s is misaligned", described(it).c_str(), address - region.begin, region.name));
    }
    if (is_shared) {
      check_shared(warp, it, lane, shared_offset, loaded);
    } else if (region.begin != stack_of(warp, lane)) {
      outside_cluster |= 1U << lane;
    }
  });

  if (loads(it)) {
    for (u32 i = 0; i < it.count; ++i) warp.set_poison(it.operands[i], lanes, loaded[i]);
  } else if (stores(it)) {
    for (const u16 slot : std::span(it.operands + 1, it.count)) {
      if (warp.poison_of(slot).cause != Poison::kPadding)
        refuse_poison(warp, it, slot, outside_cluster, "reaches memory");
    }
  } else {
    refuse_poison(warp, it, it.operands[2], lanes, "reaches memory");
    warp.set_poison(it.operands[0], lanes, loaded[0]);
  }
}

// Until an `overlap` step has waited, it may touch only buffers about which it cannot disagree with the kernel before
// it.
void Cluster::check_overlap(const Warp& warp, const Instruction& it, Mask lanes, const Region& region) const {
  if (region.buffer != nullptr) {
    const u8 use = loads(it) ? ACCY_HOST_READ : ACCY_HOST_WRITTEN;
    if (const std::atomic_ref used(region.buffer->used); (used.load(std::memory_order_relaxed) & use) == 0) used |= use;
  }
  const Mask early =
      grid_.call.overlap != 0 && kernel_.module->compute_capability >= 90 ? lanes & ~warp.has_awaited : 0;
  const u8 pending = region.buffer != nullptr ? region.buffer->pending : region.is_writable ? ACCY_HOST_WRITTEN : 0;
  if (early == 0 || (loads(it) ? pending & ACCY_HOST_WRITTEN : pending) == 0) return;
  throw fault(warp, first_lane(early), it,
              format("%s in %s comes before this `overlap` step has waited for the previous kernel",
                     described(it).c_str(), region.name));
}

// Poison passes through shared memory, since a block often stages values that it will not use.
void Cluster::check_shared(Warp& warp, const Instruction& it, u32 lane, u64 offset, Poison* loaded) {
  const u32 block = offset / kSharedWindow, shift = __builtin_ctz(kernel_.shared_granule);
  if (blocks_[block].live_threads == 0)
    throw fault(warp, lane, it, described(it) + " in the shared memory of a block that has ended");
  const Access access = races_.access(warp.index, lane, it);
  size_t cell = block * block_cells_ + (offset % kSharedWindow >> shift);
  Poison undefined[4];  // a value with some bytes that are defined is taken for members and padding
  bool has_defined_value = false;
  for (u32 i = 0; i < it.count; ++i) {
    bool changes_value = true, is_defined = false;
    Poison stored;
    if (stores(it)) {
      const u16 slot = it.operands[i + 1];
      const u64 value = it.width == 8 ? warp.registers.lanes<u64>(slot)[lane] : warp.registers.lanes<u32>(slot)[lane];
      changes_value = store_early(shared_.data() + offset + i * it.width, value, it.width);
      stored = warp.poison_of(slot);
    }
    for (const size_t end = cell + (it.width >> shift); cell < end; ++cell) {
      const Poison found = stores(it) ? stored : races_.poison_of(cell, it.place);
      const std::optional<Race> race =
          loads(it) ? races_.read(cell, access) : races_.write(cell, access, changes_value);
      if (race) {
        const Warp& other = warps_[race->earlier.thread / kWarpSize];
        const Triple thread = position(other.first_thread + race->earlier.thread % kWarpSize, grid_.block_size);
        throw fault(
            warp, lane, it,
            format("%s in %s races with a %s by thread %s at %s; %s", described(it).c_str(),
                   own_region(warp, it, lane, shared_.address() + offset)->name, race->was_write ? "write" : "read",
                   format_triple(thread).c_str(), place(race->earlier.place),
                   &other == &warp ? "a barrier is missing, or a __syncwarp if only this warp shares the data"
                                   : "a barrier is missing"));
      }
      is_defined |= !has_lane(found.lanes, lane);
      if (!has_lane(found.lanes, lane)) continue;
      if (!loads(it) && !initializes(it)) races_.poison(cell, found);
      undefined[i] = found;
    }
    has_defined_value |= is_defined;
    if (is_defined) undefined[i] = {};
  }
  for (u32 i = 0; i < it.count && !stores(it); ++i) {
    const auto [lanes, arose, cause] = undefined[i];
    if (lanes != 0)
      loaded[i] = {loaded[i].lanes | 1U << lane, arose,
                   has_defined_value && cause == Poison::kUnwritten ? Poison::kPadding : cause};
  }
}

}  // namespace accy::emulator
