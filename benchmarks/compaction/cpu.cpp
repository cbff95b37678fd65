#define HWY_COMPILE_ONLY_STATIC
#include <hwy/contrib/algo/copy-inl.h>
#include <hwy/highway.h>

#include "rows.hpp"

namespace accy::bench {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

std::size_t highway_copy_if(float* dst, const float* data, std::size_t count, float threshold) {
  const auto is_greater = [=](auto d, auto values) { return hn::Gt(values, hn::Set(d, threshold)); };
  return hn::CopyIf(hn::ScalableTag<float>(), data, count, dst, is_greater) - dst;
}

template <typename Out>
std::size_t standard_copy_if(Out* dst, const float* data, std::size_t count, float threshold) {
  if constexpr (std::is_integral_v<Out>) {
    Out* next = dst;
    for (std::size_t i = 0; i < count; ++i) {
      if (data[i] > threshold) *next++ = static_cast<Out>(i);
    }
    return next - dst;
  } else {
    return std::copy_if(data, data + count, dst, [=](float value) { return value > threshold; }) - dst;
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
    kept += hn::CompressStore(hn::LoadU(d, data + i), hn::RebindMask(d, hn::Ne(flags, hn::Zero(du))), d, dst + kept);
  }
  return kept;
}

}  // namespace

void add_rows(Suite& suite) {
  add_select_rows(suite, []<typename Out>(Row& row, const CompactionJob<Out>& job) {
    const auto add_peer = [&](const char* name, double goal, auto copy_if) {
      row.peer({.name = name, .goal = goal, .check = job.right, .run = [&job, copy_if] {
                  *job.selected.get() = copy_if(job.dst.get(), job.data.get(), job.data.size(), job.threshold);
                }});
    };
    if constexpr (std::is_integral_v<Out>) {
      add_peer("a plain loop (one thread)", 1, standard_copy_if<Out>);
    } else {
      add_peer("std::copy_if (one thread)", job.data.size() == kLargeInput ? 20 : 1, standard_copy_if<Out>);
      add_peer("Highway CopyIf (one thread)", 1, highway_copy_if);
    }
  });

  add_mask_rows(suite, [](Row& row, const MaskJob& job) {
    row.peer({.name = "Highway CompressStore (one thread)", .goal = 1, .check = job.right, .run = [&job] {
                *job.selected.get() = highway_compress(job.dst.get(), job.data.get(), job.mask.get(), job.data.size());
              }});
  });

  add_filter_rows(suite, [threads = device(suite).cpu_threads](Row& row, const CompactionJob<float>& job) {
    row.peer({.name = "Highway CopyIf per segment", .goal = 1, .check = job.right, .run = [&job, threads] {
                float* dst = job.dst.get();
                const float* data = job.data.get();
                const std::size_t count = job.data.size();
#pragma omp parallel for num_threads(threads) if (count > 1 << 16)
                for (std::size_t begin = 0; begin < count; begin += kSegment) {
                  dst[count + begin / kSegment] = highway_copy_if(dst + begin, data + begin, kSegment, job.threshold);
                }
              }});
  });
}

}  // namespace accy::bench
