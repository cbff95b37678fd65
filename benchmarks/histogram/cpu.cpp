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
void add_boost(Row& row, const HistogramJob& job, int threads, bool by_span) {
  namespace bh = boost::histogram;
  const auto empty = bh::make_histogram_with(std::vector<std::int32_t>(),
                                             bh::axis::regular<float>(job.axis.bins, job.axis.lo, job.axis.hi()));
  auto run = [&job, threads, by_span, parts = std::vector(threads, empty)]() mutable {
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
      for (int part = 0; part < threads; ++part) {
        const float* const begin = job.values.get() + job.values.size() * part / threads;
        const float* const end = job.values.get() + job.values.size() * (part + 1) / threads;
        auto& histogram = parts[part];
        histogram.reset();
        if (by_span) {
          histogram.fill(std::span<const float>(begin, end));
        } else {
          for (const float* value = begin; value != end; ++value) histogram(*value);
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

}  // namespace

void add_rows(Suite& suite) {
  add_histogram_rows(suite, [&]([[maybe_unused]] Row& row, [[maybe_unused]] const HistogramJob& job) {
#ifdef ACCY_HAVE_BOOST_HISTOGRAM
    for (const bool by_span : {false, true}) {
      add_boost(row, job, static_cast<int>(device(suite).cpu_threads), by_span);
      if (job.values.size() <= 1 << 16) add_boost(row, job, 1, by_span);
    }
#endif
  });
}

}  // namespace accy::bench
