// Runs blocks, one after another, on one host thread.
//
// A block starts as a plain loop over its threads. When one first waits, the rest become fibers. A warp then runs for
// as long as it can, which keeps its stacks cached and shows up a missing barrier.
#pragma once

#include <cstdarg>
#include <optional>

#include "fibers.hpp"
#include "shared_memory.hpp"
#include "warp.hpp"

namespace accy::emulator {

class Grid;
struct Team;

class Block {
 public:
  // Binds this to a launch and to the calling host thread. False if there is no memory.
  bool open(Grid& grid, Team* cluster);
  void run(uint3 index);
  void close();

  // For the running thread: see runtime.hpp.
  Resumption wait_at_barrier(Scope scope, bool predicate, Site site);
  Resumption wait_in_warp(Collective collective, uint32_t mask, uint64_t value, unsigned operand, unsigned width);
  Resumption wait_for_convergence(Site site);
  Resumption yield(bool polling);
  void* map_shared(const void* shared, unsigned rank);
  [[noreturn]] void fail(const char* reason);

 private:
  [[noreturn]] void run_threads();
  Resumption end_thread();
  void start_scheduling(unsigned first_live);
  void leave_plain_loop();
  Resumption run_next();
  void choose_warp();
  unsigned choose(uint32_t bits);
  void finish_collective(unsigned lane);
  void check_same_barrier(Scope scope, Site site);
  void open_barrier();
  void meet_other_blocks();
  void wake_yielded();
  void back_off();
  void note_progress();
  void check_overrun(bool everywhere);
  [[noreturn]] void report_deadlock();
  [[noreturn]] void abandon();

  Worker* worker_ = nullptr;  // to look it up in a shared object costs a call
  Warp* warp_ = nullptr;      // of the running thread
  unsigned lane_ = 0;
  uint32_t ready_warps_ = 0;  // other than warp_
  unsigned live_threads_ = 0;
  unsigned collectives_ = 0;
  uint64_t random_ = 0;  // 0 unless the order is shuffled

  struct Barrier {
    unsigned arrived = 0;
    unsigned count = 0;
    Scope scope = Scope::kBlock;
    Site site;
  } barrier_;

  bool polled_ = false;       // since the yielded threads last woke
  unsigned idle_rounds_ = 0;  // of polling, since a barrier opened or a thread ended
  unsigned hopeless_rounds_ = 0;

  Grid* grid_ = nullptr;
  Team* cluster_ = nullptr;
  unsigned threads_ = 0;
  unsigned warp_count_ = 0;
  bool lanes_prepared_ = false;
  std::optional<SharedMemoryGuard> guard_;
  Fibers fibers_;
  Warp warps_[kMaxThreads / kLanes];
};

}  // namespace accy::emulator
