#define HWY_COMPILE_ONLY_STATIC
#include <hwy/contrib/algo/copy-inl.h>
#include <hwy/highway.h>
#include <omp.h>

#include <numeric>

#include "rows.hpp"

namespace accy::bench {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

std::size_t highway_copy_if(float* dst, const float* data, std::size_t begin, std::size_t end, float threshold) {
  const auto is_greater = [=](auto d, auto values) { return hn::Gt(values, hn::Set(d, threshold)); };
  return hn::CopyIf(hn::ScalableTag<float>(), data + begin, end - begin, dst, is_greater) - dst;
}

template <typename Out>
std::size_t standard_copy_if(Out* dst, const float* data, std::size_t begin, std::size_t end, float threshold) {
  if constexpr (std::is_integral_v<Out>) {
    Out* next = dst;
    for (std::size_t i = begin; i < end; ++i) {
      if (data[i] > threshold) *next++ = static_cast<Out>(i);
    }
    return next - dst;
  } else {
    return std::copy_if(data + begin, data + end, dst, [=](float value) { return value > threshold; }) - dst;
  }
}

// `count` is a whole number of vectors.
std::size_t highway_compress(double* dst, const double* data, const std::uint8_t* mask, std::size_t count) {
  constexpr hn::ScalableTag<double> d;
  constexpr hn::RebindToUnsigned<decltype(d)> du;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, decltype(d)>(), mask + i);
    const auto flags = hn::PromoteTo(du, hn::PromoteTo(hn::Rebind<std::uint32_t, decltype(d)>(), bytes));
    kept +=
        hn::CompressBlendedStore(hn::LoadU(d, data + i), hn::RebindMask(d, hn::Ne(flags, hn::Zero(du))), d, dst + kept);
  }
  return kept;
}

// Gives a peer two forms: one thread, and all threads, which count their parts' survivors before they copy them.
// copy(before, begin, end) returns how many it wrote from `before` on, and must write no more.
template <typename Job, typename Count, typename Copy>
void add_select_peer(Row& row, const Job& job, std::size_t threads, Peer peer, Count count_survivors, Copy copy) {
  constexpr std::size_t kVector = 16;
  const std::size_t count = job.data.size(), part_size = (count / threads / kVector + 1) * kVector;
  peer.check = job.right;
  peer.form = "one thread";
  peer.run = [=, &job] { *job.selected.get() = copy(0, 0, count); };
  row.peer(peer);
  if (threads == 1) return;
  peer.form = "OpenMP";
  peer.run = [=, &job, counts = std::vector<std::size_t>(threads)]() mutable {
#pragma omp parallel num_threads(threads)
    {
      const std::size_t part = omp_get_thread_num();
      const std::size_t begin = std::min(part * part_size, count), end = std::min(begin + part_size, count);
      counts[part] = count_survivors(begin, end);
#pragma omp barrier
      copy(std::reduce(counts.begin(), counts.begin() + part), begin, end);
    }
    *job.selected.get() = std::reduce(counts.begin(), counts.end());
  };
  row.peer(peer);
}

template <typename T>
std::uint32_t count_greater(const T* first, const T* end, T threshold) {
  std::uint32_t count = 0;
  for (; first != end; ++first) count += *first > threshold;
  return count;
}

}  // namespace

void add_rows(Suite& suite) {
  const std::size_t threads = device(suite).cpu_threads;
  add_select_rows(suite, [threads]<typename Out>(Row& row, const CompactionJob<Out>& job) {
    const auto add_peer = [&](const char* name, double goal, auto copy_if) {
      add_select_peer(
          row, job, threads, {.name = name, .goal = goal},
          [&job](std::size_t begin, std::size_t end) {
            return count_greater(job.data.get() + begin, job.data.get() + end, job.threshold);
          },
          [&job, copy_if](std::size_t before, std::size_t begin, std::size_t end) {
            return copy_if(job.dst.get() + before, job.data.get(), begin, end, job.threshold);
          });
    };
    if constexpr (std::is_integral_v<Out>) {
      add_peer("a plain loop", 1, standard_copy_if<Out>);
    } else {
      add_peer("std::copy_if", 1, standard_copy_if<Out>);
      add_peer("Highway CopyIf", 1, highway_copy_if);
    }
  });

  add_mask_rows(suite, [threads](Row& row, const MaskJob& job) {
    add_select_peer(
        row, job, threads, {.name = "Highway CompressBlendedStore", .goal = 1},
        [&job](std::size_t begin, std::size_t end) {
          return count_greater<std::uint8_t>(job.mask.get() + begin, job.mask.get() + end, 0);
        },
        [&job](std::size_t before, std::size_t begin, std::size_t end) {
          return highway_compress(job.dst.get() + before, job.data.get() + begin, job.mask.get() + begin, end - begin);
        });
  });

  add_filter_rows(suite, [threads](Row& row, const CompactionJob<float>& job) {
    row.peer({.name = "Highway CopyIf per segment", .goal = 1, .check = job.right, .run = [&job, threads] {
                float* dst = job.dst.get();
                const float* data = job.data.get();
                const std::size_t count = job.data.size();
#pragma omp parallel for num_threads(threads) if (count > 1 << 16)
                for (std::size_t begin = 0; begin < count; begin += kSegment) {
                  dst[count + begin / kSegment] =
                      highway_copy_if(dst + begin, data, begin, begin + kSegment, job.threshold);
                }
              }});
  });
}

}  // namespace accy::bench
