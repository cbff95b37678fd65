#include "rows.hpp"

#ifdef ACCY_HAVE_MKL
#include <mkl_vsl.h>
#endif
#ifdef ACCY_HAVE_RANDOM123
#include <Random123/boxmuller.hpp>

#include "plain_threefry.hpp"
#endif

namespace accy::bench {
namespace {

// Where starting threads may cost more than it gains, the peer is timed with one thread too.
std::vector<int> thread_counts(int threads, std::uint64_t blocks) {
  return blocks <= 1 << 16 ? std::vector{1, threads} : std::vector{threads};
}

#ifdef ACCY_HAVE_RANDOM123
// Not inlined, so that the key is no more a constant for the peer than for accy.
template <typename T>
[[gnu::noipa]] void fold_with_random123(T* dst, std::uint32_t count, std::uint32_t samples, WordPair key, int threads) {
#pragma omp parallel for num_threads(threads) firstprivate(dst, samples, key)
  for (std::uint32_t i = 0; i < count; ++i) dst[i] = plain_fold<T>(i, samples, {{key[0], key[1]}});
}

template <typename T>
[[gnu::noipa]] void fill_with_random123(T* dst, std::uint64_t count, std::uint64_t offset, WordPair key, int threads) {
  const auto block_at = [=](std::uint64_t block) {
    return threefry2x32_R(20, {{halves(block)[0], halves(block)[1]}}, {{key[0], key[1]}});
  };
  const std::uint64_t head = offset % 2;
  const std::uint64_t pairs = (count - head) / 2;
#pragma omp parallel for num_threads(threads) firstprivate(dst, offset, head, block_at)
  for (std::uint64_t pair = 0; pair < pairs; ++pair) {
    const threefry2x32_ctr_t words = block_at((offset + head) / 2 + pair);
    dst[head + 2 * pair] = plain_draw<T>(words.v[0]);
    dst[head + 2 * pair + 1] = plain_draw<T>(words.v[1]);
  }
  for (const std::uint64_t i : {std::uint64_t{0}, count - 1}) {
    dst[i] = plain_draw<T>(block_at((offset + i) / 2).v[(offset + i) % 2]);
  }
}

[[gnu::noipa]] void normals_with_random123(float* dst, std::uint32_t count, WordPair key, int threads) {
#pragma omp parallel for num_threads(threads) firstprivate(dst, key)
  for (std::uint32_t pair = 0; pair < count / 2; ++pair) {
    const threefry2x32_ctr_t words = threefry2x32_R(20, {{pair, 0}}, {{key[0], key[1]}});
    const r123::float2 normals = r123::boxmuller(words.v[0], words.v[1]);
    dst[2 * pair] = normals.x;
    dst[2 * pair + 1] = normals.y;
  }
}

template <typename T>
auto fold_peer(int threads) {
  return [=](Row& row, const Buffer<T>& dst, std::uint32_t samples, const Check& right) {
    for (const int used : thread_counts(threads, dst.size() * samples)) {
      row.peer({.name = "Random123", .goal = 10, .check = right, .run = [=] {
                  fold_with_random123(dst.get(), dst.size(), samples, halves(kSeed), used);
                }});
    }
  };
}

template <typename T>
auto stream_peer(int threads) {
  return [=](Row& row, const Buffer<T>& dst, std::uint64_t offset, const Check& right) {
    for (const int used : thread_counts(threads, dst.size())) {
      row.peer({.name = "Random123", .goal = 1, .check = right, .run = [=] {
                  fill_with_random123(dst.get(), dst.size(), offset, halves(kSeed), used);
                }});
    }
    if (dst.size() >= 1 << 26) row.roof(Roof::kWrite);
  };
}
#else
template <typename T>
auto fold_peer(int) {
  return [](auto&&...) {};
}

template <typename T>
auto stream_peer(int threads) {
  return fold_peer<T>(threads);
}
#endif

#ifdef ACCY_HAVE_MKL
// Philox is MKL's generator that, like Threefry, can start anywhere. Each thread has a stream, made beforehand.
void add_mkl_normals(Row& row, const Buffer<float>& dst, int threads, int method) {
  const auto share = static_cast<MKL_INT>(dst.size() / threads);
  std::vector<std::shared_ptr<void>> streams;
  for (int part = 0; part < threads; ++part) {
    VSLStreamStatePtr stream = nullptr;
    vslNewStream(&stream, VSL_BRNG_PHILOX4X32X10, part);
    streams.emplace_back(stream, [](void* state) { vslDeleteStream(&state); });
  }
  const auto run = [=] {
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; ++part) {
      const auto size = part + 1 < threads ? share : static_cast<MKL_INT>(dst.size()) - part * share;
      vsRngGaussian(method, streams[part].get(), size, dst.get() + part * share, 0, 1);
    }
  };
  row.peer({.name = "MKL Philox", .goal = 2, .check = has_normal_moments(dst), .run = run});
}
#endif

void add_normal_peers(Row& row, const Buffer<float>& dst, int threads) {
  for ([[maybe_unused]] const int used : thread_counts(threads, dst.size())) {
#ifdef ACCY_HAVE_RANDOM123
    row.peer({.name = "Random123", .goal = 2, .check = has_normal_moments(dst), .run = [=] {
                normals_with_random123(dst.get(), dst.size(), halves(kSeed), used);
              }});
#endif
#ifdef ACCY_HAVE_MKL
    for (const int method : {VSL_RNG_METHOD_GAUSSIAN_ICDF, VSL_RNG_METHOD_GAUSSIAN_BOXMULLER2}) {
      add_mkl_normals(row, dst, used, method);
    }
#endif
  }
  if (dst.size() >= 1 << 26) row.roof(Roof::kWrite);
}

template <typename Folded, typename Element>
void add_rows_of(Suite& suite) {
  const auto threads = static_cast<int>(device(suite).cpu_threads);
  add_fold_rows<Folded>(suite, {{1 << 12, 16}, {1 << 18, 64}, {1000003, 3}, {10, 100000}}, fold_peer<Folded>(threads));
  add_stream_rows<Element>(suite, stream_peer<Element>(threads));
}

}  // namespace

void add_rows(Suite& suite) {
  add_rows_of<float, float>(suite);
  add_rows_of<std::int32_t, std::uint32_t>(suite);
  add_normal_rows(suite, [&](Row& row, const Buffer<float>& dst) {
    add_normal_peers(row, dst, static_cast<int>(device(suite).cpu_threads));
  });
}

}  // namespace accy::bench
