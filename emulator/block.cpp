#include "block.hpp"

#include <sched.h>
#include <unistd.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "grid.hpp"

namespace accy::emulator {
namespace {

// Rounds of polling after which a worker yields its core, after which it sleeps, and for which all workers may sleep.
constexpr unsigned kSpinRounds = 16;
constexpr unsigned kYieldRounds = 256;
constexpr unsigned kHopelessRounds = 20000;
constexpr unsigned kSleepMicroseconds = 50;

const char* name_of(Scope scope) {
  return scope == Scope::kBlock     ? "__syncthreads"
         : scope == Scope::kCluster ? "the cluster barrier"
                                    : "the grid barrier";
}

}  // namespace

bool Block::open(Grid& grid, Team* cluster) {
  const accy_host_call& call = grid.call;
  threads_ = volume(call.block);
  if (!fibers_.open(
          threads_, [](void* self) { static_cast<Block*>(self)->run_threads(); }, this))
    return false;
  grid_ = &grid;
  cluster_ = cluster;
  warp_count_ = (threads_ + kLanes - 1) / kLanes;
  lanes_prepared_ = false;
  worker_ = &worker;
  worker = {.block = this,
            .block_size = {call.block[0], call.block[1], call.block[2]},
            .grid_size = {call.grid[0], call.grid[1], call.grid[2]},
            .cluster_size = {call.cluster[0], call.cluster[1], call.cluster[2]},
            .cooperative = call.cooperative != 0};
  if (call.strict != 0) guard_.emplace(call.shared_bytes);
  ++grid.busy_workers;
  return true;
}

void Block::close() {
  check_overrun(true);
  guard_.reset();
  fibers_.close();
  worker.block = nullptr;
  --grid_->busy_workers;
}

void Block::run(uint3 index) {
  worker_->block_index = index;
  worker_->thread_index = {0, 0, 0};
  worker_->scheduled = false;
  if (guard_) guard_->poison();
  const uint64_t seed = grid_->call.seed;
  random_ = seed == 0 ? 0 : mix(mix(seed) + index.x + (uint64_t{index.y} << 32) + (uint64_t{index.z} << 48)) | 1;

  Fiber* first = fibers_.take();
  if (first == nullptr) return grid_->fail("cannot guard a thread's stack: the process has too many mappings");
  if (seed == 0) {
    resume(fibers_.switch_to(*first, 0));
  } else {
    fibers_.release(*first);
    start_scheduling(0);
    choose_warp();
    resume(run_next());
  }
  note_progress();
  check_overrun(false);
}

void Block::check_overrun(bool everywhere) {
  const std::optional<size_t> offset = guard_ ? guard_->find_overrun(everywhere) : std::nullopt;
  if (!offset) return;
  const uint3 block = worker_->block_index;
  grid_->fail("block (%u, %u, %u)%s: wrote byte %zu of dynamic shared memory, which has %u bytes", block.x, block.y,
              block.z, everywhere ? " or one before it" : "", *offset, grid_->call.shared_bytes);
}

void Block::run_threads() {
  while (true) {
    grid_->loop(*worker_, grid_->call.parameters);
    resume(end_thread(), *worker_);
  }
}

inline Resumption Block::end_thread() {
  fibers_.release(fibers_.current());
  if (!worker_->scheduled || --live_threads_ == 0) {
    if (worker_->scheduled) warp_->lanes[lane_].fiber = nullptr;
    return fibers_.switch_to(fibers_.host(), 0);
  }
  warp_->lanes[lane_].fiber = nullptr;
  warp_->live &= ~(1U << lane_);
  note_progress();
  // Nothing waits for a thread that has exited.
  for_each_bit(warp_->at_collective, [&](unsigned lane) {
    if ((warp_->at_collective >> lane & 1) != 0) finish_collective(lane);
  });
  if (barrier_.arrived == live_threads_) open_barrier();
  return run_next();
}

void Block::start_scheduling(unsigned first_live) {
  if (!lanes_prepared_) {
    for (unsigned thread = 0; thread < threads_; ++thread) {
      warps_[thread / kLanes].lanes[thread % kLanes] = {.index = position(thread, worker_->block_size)};
    }
    lanes_prepared_ = true;
  }
  ready_warps_ = 0;
  for (unsigned index = 0; index < warp_count_; ++index) {
    const auto lanes_below = [first = index * kLanes](unsigned thread) {
      return thread <= first ? 0 : thread - first >= kLanes ? ~0U : (1U << (thread - first)) - 1;
    };
    Warp& warp = warps_[index];
    warp.live = warp.ready = lanes_below(threads_) & ~lanes_below(first_live);
    warp.yielded = warp.at_barrier = warp.at_collective = warp.converging = 0;
    ready_warps_ |= uint32_t{warp.ready != 0} << index;
  }
  live_threads_ = threads_ - first_live;
  barrier_ = {};
  polled_ = false;
  worker_->scheduled = true;
}

// The threads before the running one have exited, and those after it have not started.
[[gnu::noinline]] void Block::leave_plain_loop() {
  const auto [x, y, z] = worker_->thread_index;
  const unsigned thread = x + worker_->block_size.x * (y + worker_->block_size.y * z);
  start_scheduling(thread);
  warp_ = &warps_[thread / kLanes];
  lane_ = thread % kLanes;
  ready_warps_ &= ~(1U << thread / kLanes);
  warp_->ready &= ~(1U << lane_);
  warp_->lanes[lane_].fiber = &fibers_.current();
}

inline unsigned Block::choose(uint32_t bits) {
  if (random_ == 0) return lowest_bit(bits);
  random_ *= 0xd1342543de82ef95;  // odd, so the state never becomes 0
  const auto start = static_cast<int>(random_ >> 59);
  return (lowest_bit(std::rotr(bits, start)) + start) % kLanes;
}

[[gnu::noinline]] void Block::choose_warp() {
  if (ready_warps_ == 0) wake_yielded();
  const unsigned index = choose(ready_warps_);
  ready_warps_ &= ~(1U << index);
  warp_ = &warps_[index];
}

[[gnu::always_inline]] inline Resumption Block::run_next() {
  if (warp_->ready == 0) [[unlikely]] {
    if (warp_->converging != 0) {
      warp_->converge();
    } else {
      choose_warp();
    }
  }
  lane_ = choose(warp_->ready);
  warp_->ready &= ~(1U << lane_);
  Lane& next = warp_->lanes[lane_];
  worker_->thread_index = next.index;
  if (next.fiber == nullptr) {
    next.fiber = fibers_.take();
    if (next.fiber == nullptr) fail("cannot guard its stack: the process has too many mappings");
  }
  return fibers_.switch_to(*next.fiber, next.result);
}

inline Resumption Block::wait_at_barrier(Scope scope, bool predicate, Site site) {
  if (!worker_->scheduled) leave_plain_loop();
  if (barrier_.arrived++ == 0) {
    barrier_.scope = scope;
    barrier_.site = site;
  } else if (site.line != barrier_.site.line || site.file != barrier_.site.file || scope != barrier_.scope) {
    check_same_barrier(scope, site);
  }
  barrier_.count += predicate ? 1 : 0;
  warp_->at_barrier |= 1U << lane_;
  if (barrier_.arrived == live_threads_) open_barrier();
  return run_next();
}

// Today's GPUs let threads meet at different __syncthreads, though CUDA forbids it, so only strict launches object.
[[gnu::noinline]] void Block::check_same_barrier(Scope scope, Site site) {
  const bool same_site = site.line == barrier_.site.line && std::strcmp(site.file, barrier_.site.file) == 0;
  if (scope == barrier_.scope && (same_site || !guard_)) return;
  report_fault("reached %s at %s:%u, while other threads wait in %s at %s:%u", name_of(scope), site.file, site.line,
               name_of(barrier_.scope), barrier_.site.file, barrier_.site.line);
}

[[gnu::noinline]] void Block::open_barrier() {
  note_progress();
  if (barrier_.scope != Scope::kBlock) meet_other_blocks();
  worker_->barrier_count = barrier_.count;
  barrier_.arrived = barrier_.count = 0;
  for (unsigned index = 0; index < warp_count_; ++index) {
    warps_[index].ready = warps_[index].at_barrier;
    warps_[index].at_barrier = 0;
    ready_warps_ |= uint32_t{warps_[index].ready != 0} << index;
  }
  choose_warp();
}

void Block::meet_other_blocks() {
  const Site site = barrier_.site;
  bool complete = true;
  if (barrier_.scope == Scope::kGrid) {
    if (!worker_->cooperative)
      report_fault("the grid barrier at %s:%u needs a cooperative launch", site.file, site.line);
    complete = grid_->meet(grid_->cooperative_team);
  } else if (cluster_ != nullptr) {
    grid_->meet(*cluster_);
  }
  if (grid_->failed()) abandon();
  if (!complete)
    report_fault("the grid barrier at %s:%u can never complete: another block has exited", site.file, site.line);
}

inline Resumption Block::wait_in_warp(Collective collective, uint32_t mask, uint64_t value, unsigned operand,
                                      unsigned width) {
  if (!worker_->scheduled) leave_plain_loop();
  if ((mask >> lane_ & 1) == 0)
    report_fault("lane %u is not in the mask 0x%08x of its %s", lane_, mask, name_of(collective));
  if (width - 1 >= kLanes || (width & (width - 1)) != 0) {
    report_fault("the width %d of %s is not a power of two up to 32", static_cast<int>(width), name_of(collective));
  }
  Lane& lane = warp_->lanes[lane_];
  lane.value = value;
  lane.mask = mask;
  lane.collective = collective;
  lane.operand = operand % kLanes;
  lane.width = width;
  warp_->at_collective |= 1U << lane_;
  if ((mask & warp_->live & ~warp_->at_collective) == 0) finish_collective(lane_);
  return run_next();
}

[[gnu::noinline]] void Block::finish_collective(unsigned lane) {
  const uint32_t members = warp_->try_collective(lane);
  if (members == 0) return;
  // At times the others get a turn, since these lanes may be spinning until one of them acts.
  const bool give_way = ++collectives_ % 256 == 0 || (random_ >> 32 & 15) == 15;
  (give_way ? warp_->yielded : warp_->ready) |= members;
}

inline Resumption Block::wait_for_convergence(Site site) {
  if (!worker_->scheduled) leave_plain_loop();
  warp_->lanes[lane_].value = reinterpret_cast<uintptr_t>(site.file) ^ uint64_t { site.line } << 44;
  warp_->converging |= 1U << lane_;
  return run_next();
}

inline Resumption Block::yield(bool polling) {
  if (!worker_->scheduled) leave_plain_loop();
  polled_ = polled_ || polling;
  warp_->yielded |= 1U << lane_;
  return run_next();
}

void Block::wake_yielded() {
  for (unsigned index = 0; index < warp_count_; ++index) {
    warps_[index].ready = warps_[index].yielded;
    warps_[index].yielded = 0;
    ready_warps_ |= uint32_t{warps_[index].ready != 0} << index;
  }
  if (ready_warps_ == 0) report_deadlock();
  if (grid_->failed()) abandon();  // what these threads wait for may never come
  if (polled_) back_off();
  polled_ = false;
}

void Block::back_off() {
  if (idle_rounds_ < kYieldRounds) {
    if (++idle_rounds_ > kSpinRounds) sched_yield();
    if (idle_rounds_ == kYieldRounds) --grid_->busy_workers;
    return;
  }
  usleep(kSleepMicroseconds);
  hopeless_rounds_ = grid_->busy_workers == 0 ? hopeless_rounds_ + 1 : 0;
  if (guard_ && hopeless_rounds_ > kHopelessRounds) {
    const Warp& warp = warps_[lowest_bit(ready_warps_)];
    worker_->thread_index = warp.lanes[lowest_bit(warp.ready)].index;
    fail("polls without end, as does every running block; does it wait for a block that has not started?");
  }
}

inline void Block::note_progress() {
  if (idle_rounds_ == kYieldRounds) ++grid_->busy_workers;
  idle_rounds_ = hopeless_rounds_ = 0;
}

// No thread can run, and the barrier is short of some. So they wait in a collective, for a lane that waits elsewhere.
void Block::report_deadlock() {
  const Warp* warp = warps_;
  while (warp->at_collective == 0) ++warp;
  const Lane& stuck = warp->lanes[lowest_bit(warp->at_collective)];
  worker_->thread_index = stuck.index;
  for_each_bit(stuck.mask & warp->live, [&](unsigned lane) {
    const Lane& other = warp->lanes[lane];
    if ((warp->at_barrier >> lane & 1) != 0) {
      report_fault("%s with mask 0x%08x can never complete: lane %u waits in %s at %s:%u", name_of(stuck.collective),
                   stuck.mask, lane, name_of(barrier_.scope), barrier_.site.file, barrier_.site.line);
    }
    if (other.mask != stuck.mask || other.collective != stuck.collective) {
      report_fault("%s with mask 0x%08x can never complete: lane %u waits in %s with mask 0x%08x",
                   name_of(stuck.collective), stuck.mask, lane, name_of(other.collective), other.mask);
    }
  });
  __builtin_unreachable();
}

void* Block::map_shared(const void* shared, unsigned rank) {
  const unsigned size = cluster_ == nullptr ? 1 : cluster_->size;
  if (rank >= size) report_fault("there is no block of rank %u in a cluster of %u", rank, size);
  const unsigned char* base = cluster_ == nullptr ? dynamic_shared() : cluster_->shared_memory[rank];
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(shared) - reinterpret_cast<uintptr_t>(dynamic_shared()) +
                                 reinterpret_cast<uintptr_t>(base));
}

void Block::fail(const char* reason) {
  const uint3 block = worker_->block_index, thread = worker_->thread_index;
  grid_->fail("block (%u, %u, %u), thread (%u, %u, %u): %s", block.x, block.y, block.z, thread.x, thread.y, thread.z,
              reason);
  abandon();
}

void Block::abandon() {
  fibers_.switch_to(fibers_.host(), 0);
  __builtin_unreachable();
}

Resumption wait_at_barrier(Block& block, Scope scope, bool predicate, Site site) {
  return block.wait_at_barrier(scope, predicate, site);
}

Resumption wait_in_warp(Block& block, Collective collective, unsigned mask, unsigned long long value, unsigned operand,
                        unsigned width) {
  return block.wait_in_warp(collective, mask, value, operand, width);
}

Resumption wait_for_convergence(Block& block, Site site) { return block.wait_for_convergence(site); }

Resumption yield(Block& block, bool polling) { return block.yield(polling); }

void* map_shared(const void* shared, unsigned rank) { return worker.block->map_shared(shared, rank); }

void report_fault(const char* format, ...) {
  char reason[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(reason, sizeof(reason), format, arguments);
  va_end(arguments);
  if (worker.block != nullptr) worker.block->fail(reason);
  std::fprintf(stderr, "%s\n", reason);  // an assertion in host code
  std::abort();
}

}  // namespace accy::emulator
