// Writing a range in whole, aligned vectors.
#pragma once

#include <accy/simd.hpp>

namespace accy::simd {

// An output of this size would only flush the caches, and reading its lines first would cost a third of the bandwidth.
inline constexpr u64 kStreamFromBytes = u64{16} << 20;

// Sets dst[0, count), where make(i) gives the vector of the elements from `i` on; lanes past `count` are dropped. With
// `stream` whole lines bypass the caches, and the thread must call hwy::FlushStream() before another reads them.
template <typename T, typename Make>
ACCY_INLINE void write_range(T* dst, size_t count, bool stream, Make make) {
  constexpr Tag<T> d;
  constexpr size_t kLine = kCacheLine / sizeof(T);
  const auto write_part = [&](size_t begin, size_t end) {
    for (; begin < end; begin += kLanes<T>) store_first(make(begin), d, dst + begin, end - begin);
  };
  const size_t head = smaller<size_t>(until_aligned<kCacheLine>(dst), count);
  const size_t tail = head + (count - head) / kLine * kLine;
  write_part(0, head);
  if (stream) {
    for (size_t i = head; i < tail; i += kLanes<T>) hn::Stream(make(i), d, dst + i);
  } else {
    for (size_t i = head; i < tail; i += kLanes<T>) hn::Store(make(i), d, dst + i);
  }
  write_part(tail, count);
}

}  // namespace accy::simd
