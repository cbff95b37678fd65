// Barriers, warp collectives, fences and sleeping.
#pragma once

#include <accy/emulator/language.hpp>

namespace accy::emulator {

// Returns how many threads of the block gave a true predicate.
inline int barrier(Scope scope, bool predicate, Site site) {
  suspend(wait_at_barrier, scope, predicate, site);
  return static_cast<int>(worker.barrier_count);
}

inline unsigned long long collect(Collective collective, unsigned mask, unsigned long long value, unsigned operand = 0,
                                  int width = warpSize) {
  return suspend(wait_in_warp, collective, mask, value, operand, width);
}

// Marks an access that may be one turn of a spin loop. Threads are never pre-empted, so the loop must yield at times.
inline void note_idle_access() {
  if (++worker.idle_accesses % 256 == 0) [[unlikely]] {
    suspend(yield, false);
  }
}

// The types that CUDA overloads its shuffles for. The 16-bit floats add theirs.
int lane_type(int);
unsigned lane_type(unsigned);
long lane_type(long);
unsigned long lane_type(unsigned long);
long long lane_type(long long);
unsigned long long lane_type(unsigned long long);
float lane_type(float);
double lane_type(double);
template <typename T>
using LaneType = decltype(lane_type(*static_cast<T*>(nullptr)));

template <typename T>
unsigned long long to_word(T value) {
  static_assert(sizeof(T) <= sizeof(unsigned long long));
  unsigned long long word = 0;
  __builtin_memcpy(&word, &value, sizeof(T));
  return word;
}

template <typename T>
T shuffle(Collective collective, unsigned mask, T value, unsigned operand, int width) {
  const unsigned long long word = collect(collective, mask, to_word(value), operand, width);
  __builtin_memcpy(static_cast<void*>(&value), &word, sizeof(T));
  return value;
}

}  // namespace accy::emulator

inline int __syncthreads_count(int predicate, accy::emulator::Site site = {}) {
  return accy::emulator::barrier(accy::emulator::Scope::kBlock, predicate != 0, site);
}
inline void __syncthreads(accy::emulator::Site site = {}) { __syncthreads_count(0, site); }
inline int __syncthreads_or(int predicate, accy::emulator::Site site = {}) {
  return __syncthreads_count(predicate, site) != 0;
}
inline int __syncthreads_and(int predicate, accy::emulator::Site site = {}) {
  return __syncthreads_count(!predicate, site) == 0;
}

inline void __syncwarp(unsigned mask = ~0U) { accy::emulator::collect(accy::emulator::Collective::kSync, mask, 0); }

inline unsigned __activemask(accy::emulator::Site site = {}) {
  return accy::emulator::suspend(accy::emulator::wait_for_convergence, site);
}

#define ACCY_SHUFFLE(name, collective, Operand)                                                                \
  template <typename T, typename Lane = accy::emulator::LaneType<T>>                                           \
  Lane name(unsigned mask, T value, Operand operand, int width = warpSize) {                                   \
    return accy::emulator::shuffle<Lane>(accy::emulator::Collective::collective, mask, value, operand, width); \
  }
ACCY_SHUFFLE(__shfl_sync, kShuffle, int)
ACCY_SHUFFLE(__shfl_up_sync, kShuffleUp, unsigned)
ACCY_SHUFFLE(__shfl_down_sync, kShuffleDown, unsigned)
ACCY_SHUFFLE(__shfl_xor_sync, kShuffleXor, int)
#undef ACCY_SHUFFLE

#define ACCY_VOTE(Result, name, collective)                                                                            \
  inline Result name(unsigned mask, int predicate) {                                                                   \
    return static_cast<Result>(accy::emulator::collect(accy::emulator::Collective::collective, mask, predicate != 0)); \
  }
ACCY_VOTE(unsigned, __ballot_sync, kBallot)
ACCY_VOTE(int, __any_sync, kAny)
ACCY_VOTE(int, __all_sync, kAll)
ACCY_VOTE(int, __uni_sync, kUniform)
#undef ACCY_VOTE

template <typename T, typename Lane = accy::emulator::LaneType<T>>
unsigned __match_any_sync(unsigned mask, T value) {
  return accy::emulator::collect(accy::emulator::Collective::kMatchAny, mask, accy::emulator::to_word<Lane>(value));
}

template <typename T, typename Lane = accy::emulator::LaneType<T>>
unsigned __match_all_sync(unsigned mask, T value, int* all_equal) {
  const unsigned lanes =
      accy::emulator::collect(accy::emulator::Collective::kMatchAll, mask, accy::emulator::to_word<Lane>(value));
  *all_equal = lanes != 0;
  return lanes;
}

// Values are widened by their own signedness, so one 64-bit signed reduction serves both types.
#define ACCY_REDUCE(T, name, collective)                                                                 \
  inline T name(unsigned mask, T value) {                                                                \
    return static_cast<T>(accy::emulator::collect(accy::emulator::Collective::collective, mask, value)); \
  }
ACCY_REDUCE(int, __reduce_add_sync, kAdd)
ACCY_REDUCE(int, __reduce_min_sync, kMin)
ACCY_REDUCE(int, __reduce_max_sync, kMax)
ACCY_REDUCE(unsigned, __reduce_add_sync, kAdd)
ACCY_REDUCE(unsigned, __reduce_min_sync, kMin)
ACCY_REDUCE(unsigned, __reduce_max_sync, kMax)
ACCY_REDUCE(unsigned, __reduce_and_sync, kAnd)
ACCY_REDUCE(unsigned, __reduce_or_sync, kOr)
ACCY_REDUCE(unsigned, __reduce_xor_sync, kXor)
#undef ACCY_REDUCE

// A block's threads share one host thread, so only the compiler could reorder what they see of each other.
inline void __threadfence_block() {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  accy::emulator::note_idle_access();
}
inline void __threadfence() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  accy::emulator::note_idle_access();
}
inline void __threadfence_system() { __threadfence(); }

inline void __nanosleep(unsigned /*nanoseconds*/) { accy::emulator::suspend(accy::emulator::yield, true); }

// Launches never overlap: the one before has always ended.
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}
