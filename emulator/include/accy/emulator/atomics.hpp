// Atomics, and loads and stores with cache hints. All check their alignment.
#pragma once

#include <accy/emulator/synchronization.hpp>

namespace accy::emulator {

template <typename T>
T* aligned(T* address) {
  if (reinterpret_cast<size_t>(address) % alignof(T) != 0) [[unlikely]] {
    fault("the address %p is misaligned for an access that needs %zu bytes",
          const_cast<const void*>(static_cast<const volatile void*>(address)), alignof(T));
  }
  return address;
}

// Replaces *address with update(*address) in one step, and returns what it held.
template <typename T, typename Update>
T atomic_update(T* address, Update update) {
  T old;
  __atomic_load(aligned(address), &old, __ATOMIC_RELAXED);
  T next = update(old);
  while (!__atomic_compare_exchange(address, &old, &next, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) next = update(old);
  return old;
}

// An atomic that changes nothing is how kernels poll.
template <typename T>
T polled(T old, bool unchanged) {
  if (unchanged) note_idle_access();
  return old;
}

template <typename T>
concept AtomicInteger = OneOf<T, int, unsigned, unsigned long long>;
template <typename T>
concept OrderedInteger = OneOf<T, int, unsigned, long long, unsigned long long>;

}  // namespace accy::emulator

#define ACCY_ATOMIC(name, Types, builtin, unchanged)                                  \
  template <accy::emulator::Types T>                                                  \
  T name(T* address, accy::emulator::Converted<T> value) {                            \
    const T old = builtin(accy::emulator::aligned(address), value, __ATOMIC_ACQ_REL); \
    return accy::emulator::polled(old, unchanged);                                    \
  }
ACCY_ATOMIC(atomicAdd, AtomicInteger, __atomic_fetch_add, value == 0)
ACCY_ATOMIC(atomicSub, AtomicInteger, __atomic_fetch_sub, value == 0)
ACCY_ATOMIC(atomicExch, AtomicInteger, __atomic_exchange_n, value == old)
ACCY_ATOMIC(atomicAnd, OrderedInteger, __atomic_fetch_and, value == static_cast<T>(-1))
ACCY_ATOMIC(atomicOr, OrderedInteger, __atomic_fetch_or, value == 0)
ACCY_ATOMIC(atomicXor, OrderedInteger, __atomic_fetch_xor, value == 0)
#undef ACCY_ATOMIC

template <accy::emulator::OrderedInteger T>
T atomicMin(T* address, accy::emulator::Converted<T> value) {
  return accy::emulator::atomic_update(address, [=](T old) { return value < old ? value : old; });
}
template <accy::emulator::OrderedInteger T>
T atomicMax(T* address, accy::emulator::Converted<T> value) {
  return accy::emulator::atomic_update(address, [=](T old) { return value > old ? value : old; });
}
inline unsigned atomicInc(unsigned* address, unsigned last) {
  return accy::emulator::atomic_update(address, [=](unsigned old) { return old >= last ? 0 : old + 1; });
}
inline unsigned atomicDec(unsigned* address, unsigned last) {
  return accy::emulator::atomic_update(address, [=](unsigned old) { return old == 0 || old > last ? last : old - 1; });
}

template <accy::emulator::OneOf<int, unsigned, unsigned long long, unsigned short> T>
T atomicCAS(T* address, accy::emulator::Converted<T> expected, accy::emulator::Converted<T> value) {
  const bool swapped = __atomic_compare_exchange_n(accy::emulator::aligned(address), &expected, value, false,
                                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return accy::emulator::polled(expected, !swapped || expected == value);
}

template <accy::emulator::OneOf<float, double> T>
T atomicAdd(T* address, accy::emulator::Converted<T> value) {
  return accy::emulator::atomic_update(address, [=](T old) { return old + value; });
}
inline float atomicExch(float* address, float value) {
  return accy::emulator::atomic_update(address, [=](float) { return value; });
}

// As on a GPU, each element is atomic by itself.
inline float2 atomicAdd(float2* address, float2 value) {
  return {atomicAdd(&accy::emulator::aligned(address)->x, value.x), atomicAdd(&address->y, value.y)};
}
inline float4 atomicAdd(float4* address, float4 value) {
  return {atomicAdd(&accy::emulator::aligned(address)->x, value.x), atomicAdd(&address->y, value.y),
          atomicAdd(&address->z, value.z), atomicAdd(&address->w, value.w)};
}

#define ACCY_SCOPED_ATOMICS(name)                 \
  template <typename T, typename... Values>       \
  T name##_block(T* address, Values... values) {  \
    return name(address, values...);              \
  }                                               \
  template <typename T, typename... Values>       \
  T name##_system(T* address, Values... values) { \
    return name(address, values...);              \
  }
ACCY_SCOPED_ATOMICS(atomicAdd)
ACCY_SCOPED_ATOMICS(atomicSub)
ACCY_SCOPED_ATOMICS(atomicExch)
ACCY_SCOPED_ATOMICS(atomicAnd)
ACCY_SCOPED_ATOMICS(atomicOr)
ACCY_SCOPED_ATOMICS(atomicXor)
ACCY_SCOPED_ATOMICS(atomicMin)
ACCY_SCOPED_ATOMICS(atomicMax)
ACCY_SCOPED_ATOMICS(atomicInc)
ACCY_SCOPED_ATOMICS(atomicDec)
ACCY_SCOPED_ATOMICS(atomicCAS)
#undef ACCY_SCOPED_ATOMICS

template <typename T>
T __ldg(const T* address) {
  return *accy::emulator::aligned(address);
}

// These two bypass the first-level cache, so kernels use them to read what other blocks write.
template <typename T>
T __ldcg(const T* address) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return __ldg(address);
}
template <typename T>
T __ldcv(const T* address) {
  accy::emulator::note_idle_access();
  return __ldcg(address);
}

#define ACCY_LOAD(name)      \
  template <typename T>      \
  T name(const T* address) { \
    return __ldg(address);   \
  }
ACCY_LOAD(__ldca)
ACCY_LOAD(__ldcs)
ACCY_LOAD(__ldlu)
#undef ACCY_LOAD

#define ACCY_STORE(name)                                      \
  template <typename T>                                       \
  void name(T* address, accy::emulator::Converted<T> value) { \
    *accy::emulator::aligned(address) = value;                \
  }
ACCY_STORE(__stwb)
ACCY_STORE(__stcg)
ACCY_STORE(__stcs)
ACCY_STORE(__stwt)
#undef ACCY_STORE
