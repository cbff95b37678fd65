#include <span>

#include "rows.hpp"

#ifdef ACCY_HAVE_BOOST_HISTOGRAM
#include <boost/histogram/axis/regular.hpp>
#include <boost/histogram/histogram.hpp>
#include <boost/histogram/make_histogram.hpp>
#endif

namespace accy::bench {
namespace {

#ifdef ACCY_HAVE_BOOST_HISTOGRAM
// Each thread fills a histogram of plain integers, made beforehand, and then they are added up. Boost fills one value
// at a time or a span at once, and either can be the faster.
template <typename T>
void add_boost(Row& row, const HistogramJob<T>& job, int threads, bool by_span) {
  namespace bh = boost::histogram;
  const auto empty = bh::make_histogram_with(
      std::vector<std::int32_t>(), bh::axis::regular<decltype(job.axis.lo)>(job.axis.bins, job.axis.lo, job.axis.hi()));
  auto run = [&job, threads, by_span, parts = std::vector(threads, empty)]() mutable {
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
      for (int part = 0; part < threads; ++part) {
        const T* const begin = job.values.get() + job.values.size() * part / threads;
        const T* const end = job.values.get() + job.values.size() * (part + 1) / threads;
        auto& histogram = parts[part];
        histogram.reset();
        if (by_span) {
          histogram.fill(std::span<const T>(begin, end));
        } else {
          for (const T* value = begin; value != end; ++value) histogram(*value);
        }
      }
      std::int32_t* const counts = job.counts.get();
      const std::size_t bins = job.axis.bins;
      for (int part = 0; part < threads; ++part) {
        const std::int32_t* const own = &parts[part].at(0);
#pragma omp for schedule(static) nowait
        for (std::size_t bin = 0; bin < bins; ++bin) counts[bin] = own[bin] + (part == 0 ? 0 : counts[bin]);
      }
    }
  };
  row.peer({.name = "Boost.Histogram", .goal = 4, .check = job.nearly_right, .run = run});
}
#endif

// Bytes need no library. Each thread counts them by value in four tables, so that increments seldom wait for each
// other.
void add_plain_loop(Row& row, const HistogramJob<std::uint8_t>& job, int threads) {
  const auto run = [&job, threads] {
    const std::uint8_t* const values = job.values.get();
    const std::size_t quads = job.values.size() / 4;
    std::int32_t tables[4][256] = {};
#pragma omp parallel for num_threads(threads) firstprivate(values) reduction(+ : tables)
    for (std::size_t quad = 0; quad < quads; ++quad) {
      for (int i = 0; i < 4; ++i) ++tables[i][values[4 * quad + i]];
    }
    for (std::size_t i = 4 * quads; i < job.values.size(); ++i) ++tables[0][values[i]];
    std::int32_t* const counts = job.counts.get();
    std::fill_n(counts, job.axis.bins, 0);
    for (std::uint32_t value = 0; value < 256; ++value) {
      for (const auto& table : tables) counts[value * job.axis.bins / 256] += table[value];
    }
  };
  row.peer({.name = "plain loop", .goal = 2, .check = job.nearly_right, .run = run});
}

template <typename T>
void add_peers([[maybe_unused]] Row& row, [[maybe_unused]] const HistogramJob<T>& job, [[maybe_unused]] int threads) {
  if constexpr (sizeof(T) == 1) {
    add_plain_loop(row, job, threads);
  } else {
#ifdef ACCY_HAVE_BOOST_HISTOGRAM
    for (const bool by_span : {false, true}) add_boost(row, job, threads, by_span);
#endif
  }
}

}  // namespace

void add_rows(Suite& suite) {
  add_histogram_rows(suite, [&](Row& row, const auto& job) {
    add_peers(row, job, static_cast<int>(device(suite).cpu_threads));
    if (job.values.size() <= 1 << 16) add_peers(row, job, 1);
  });
}

}  // namespace accy::bench
