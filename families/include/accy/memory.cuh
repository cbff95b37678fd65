// Wide, streaming and ordered accesses to global memory, and what else kernels need inline PTX for.
#pragma once

#include <accy/portable.hpp>

namespace accy {

// Elements that move in one access: 16 bytes of them by default.
template <typename T, u32 Size = 16 / sizeof(T)>
struct alignas(Size * sizeof(T)) Packet {
  static constexpr u32 kSize = Size;
  T items[Size];

  ACCY_INLINE T& operator[](u32 i) { return items[i]; }
  ACCY_INLINE const T& operator[](u32 i) const { return items[i]; }
};

// `address` must be aligned as the vector is.
template <typename T, u32 Size = 16 / sizeof(T)>
ACCY_INLINE const Packet<T, Size>* as_vectors(const T* address) {
  return reinterpret_cast<const Packet<T, Size>*>(address);
}

template <typename T, u32 Size = 16 / sizeof(T)>
ACCY_INLINE Packet<T, Size>* as_vectors(T* address) {
  return reinterpret_cast<Packet<T, Size>*>(address);
}

// A range as `head` elements, then `vectors` aligned 16-byte vectors, then the elements from `tail_begin` on.
template <typename Index>
struct AlignedSplit {
  Index head;
  Index vectors;
  Index tail_begin;
};

template <typename T, typename Index>
ACCY_INLINE AlignedSplit<Index> split_aligned(const T* address, Index count) {
  constexpr Index kSize = Packet<T>::kSize;
  const Index head = smaller<Index>(until_aligned<16>(address), count);
  const Index vectors = (count - head) / kSize;
  return {head, vectors, head + vectors * kSize};
}

// Evict-first accesses, for data that is touched once. T is 2, 4, 8 or 16 bytes, and aligned to its size.
template <typename T>
ACCY_INLINE T load_streaming(const T* address) {
  static_assert(alignof(T) == sizeof(T));
  if constexpr (sizeof(T) == 16) {
    return bits_as<T>(__ldcs(reinterpret_cast<const uint4*>(address)));
  } else if constexpr (sizeof(T) == 8) {
    return bits_as<T>(__ldcs(reinterpret_cast<const uint2*>(address)));
  } else if constexpr (sizeof(T) == 4) {
    return bits_as<T>(__ldcs(reinterpret_cast<const u32*>(address)));
  } else {
    return bits_as<T>(__ldcs(reinterpret_cast<const u16*>(address)));
  }
}

template <typename T>
ACCY_INLINE void store_streaming(T* address, const T& value) {
  static_assert(alignof(T) == sizeof(T));
  if constexpr (sizeof(T) == 16) {
    __stcs(reinterpret_cast<uint4*>(address), bits_as<uint4>(value));
  } else if constexpr (sizeof(T) == 8) {
    __stcs(reinterpret_cast<uint2*>(address), bits_as<uint2>(value));
  } else if constexpr (sizeof(T) == 4) {
    __stcs(reinterpret_cast<u32*>(address), bits_as<u32>(value));
  } else {
    __stcs(reinterpret_cast<u16*>(address), bits_as<u16>(value));
  }
}

// Atomic accesses at device scope, for u32 and u64. Relaxed is enough when the word holds both flag and payload.
#define ACCY_DEFINE_LOAD(name, order)                                                              \
  ACCY_INLINE u32 name(const u32* address) {                                                       \
    u32 value;                                                                                     \
    asm volatile("ld." order ".gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory"); \
    return value;                                                                                  \
  }                                                                                                \
  ACCY_INLINE u64 name(const u64* address) {                                                       \
    u64 value;                                                                                     \
    asm volatile("ld." order ".gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory"); \
    return value;                                                                                  \
  }
#define ACCY_DEFINE_STORE(name, order)                                                             \
  ACCY_INLINE void name(u32* address, u32 value) {                                                 \
    asm volatile("st." order ".gpu.global.u32 [%0], %1;" : : "l"(address), "r"(value) : "memory"); \
  }                                                                                                \
  ACCY_INLINE void name(u64* address, u64 value) {                                                 \
    asm volatile("st." order ".gpu.global.u64 [%0], %1;" : : "l"(address), "l"(value) : "memory"); \
  }
ACCY_DEFINE_LOAD(load_relaxed, "relaxed")
ACCY_DEFINE_LOAD(load_acquire, "acquire")
ACCY_DEFINE_STORE(store_relaxed, "relaxed")
ACCY_DEFINE_STORE(store_release, "release")
#undef ACCY_DEFINE_LOAD
#undef ACCY_DEFINE_STORE

// One or two words in one access. Each word is atomic by itself, and two are not as a pair.
template <u32 Size>
ACCY_INLINE Packet<u64, Size> load_relaxed(const Packet<u64, Size>* address) {
  Packet<u64, Size> words;
  if constexpr (Size == 1) {
    words[0] = load_relaxed(address->items);
  } else {
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(words[0]), "=l"(words[1])
                 : "l"(address)
                 : "memory");
  }
  return words;
}

template <u32 Size>
ACCY_INLINE void store_relaxed(Packet<u64, Size>* address, Packet<u64, Size> words) {
  if constexpr (Size == 1) {
    store_relaxed(address->items, words[0]);
  } else {
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};"
                 :
                 : "l"(address), "l"(words[0]), "l"(words[1])
                 : "memory");
  }
}

// For a loop that polls another block, so that it leaves the memory system to the others.
ACCY_INLINE void pause_polling() { __nanosleep(40); }

// The block's `shared_bytes`, aligned to 16.
template <typename T>
ACCY_INLINE T* dynamic_shared() {
  extern __shared__ Packet<u32> accy_dynamic_shared[];
  return reinterpret_cast<T*>(accy_dynamic_shared);
}

// A step with `overlap: true` calls this in every thread, before it touches global memory or returns. It waits until
// the previous kernel has ended. What that kernel wrote must not be read through a `const __restrict__` pointer or
// __ldg: the compiler may move such a load above the wait.
ACCY_INLINE void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

// Once every block has called this or ended, a following `overlap` step may start, and run up to its wait.
ACCY_INLINE void let_next_kernel_start() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The first statement of a kernel with `overlap: any`. In a chain of such kernels, each is launched while the one
// before runs.
ACCY_INLINE void follow_previous_kernel() {
  wait_for_previous_kernel();
  let_next_kernel_start();
}

}  // namespace accy
