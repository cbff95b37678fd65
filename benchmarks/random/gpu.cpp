#include <curand.h>

#include <cmath>
#include <memory>

#include "cuda_peer.hpp"
#include "peers.hpp"
#include "rows.hpp"

namespace accy::bench {
namespace {

class Philox {
 public:
  Philox(void* stream, curandOrdering_t ordering) {
    must(curandCreateGenerator(&generator_, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    must(curandSetStream(generator_, static_cast<cudaStream_t>(stream)));
    must(curandSetPseudoRandomGeneratorSeed(generator_, kSeed));
    must(curandSetGeneratorOrdering(generator_, ordering));
  }
  Philox(const Philox&) = delete;
  Philox& operator=(const Philox&) = delete;
  ~Philox() { curandDestroyGenerator(generator_); }

  void fill(float* dst, std::size_t count) const { must(curandGenerateUniform(generator_, dst, count)); }
  void fill_normal(float* dst, std::size_t count) const { must(curandGenerateNormal(generator_, dst, count, 0, 1)); }
  void fill(void* dst, std::size_t count) const {
    must(curandGenerate(generator_, static_cast<unsigned*>(dst), count));
  }

 private:
  curandGenerator_t generator_ = nullptr;
};

// Adds `peer` in cuRAND's default order, and in the one that cuRAND fits to the GPU. It runs run(philox).
void add_philox(Suite& suite, Row& row, Peer peer, const std::function<void(const Philox&)>& run) {
  for (const curandOrdering_t ordering : {CURAND_ORDERING_PSEUDO_DEFAULT, CURAND_ORDERING_PSEUDO_DYNAMIC}) {
    peer.form = ordering == CURAND_ORDERING_PSEUDO_DYNAMIC ? "dynamic ordering" : "default ordering";
    row.peer(peer, [&] { return [run, philox = std::make_shared<Philox>(stream(suite), ordering)] { run(*philox); }; });
  }
}

// Philox gives other numbers, so only their mean can be checked. Each result holds `draws` of them.
template <typename T>
Check has_uniform_mean(const Buffer<T>& results, std::uint32_t draws) {
  return [results, draws] {
    double sum = 0;
    for (const T value : results.read()) {
      sum +=
          std::is_same_v<T, float> ? static_cast<double>(value) / draws : unit_float(static_cast<std::uint32_t>(value));
    }
    const auto count = static_cast<double>(results.size());
    return std::abs(sum / count - 0.5) < 2 / std::sqrt(count);
  };
}

template <typename T>
void add_folds(Suite& suite) {
  const auto add_peers = [&](Row& row, const Buffer<T>& dst, std::uint32_t samples,
                             [[maybe_unused]] const Check& right) {
    const auto count = static_cast<int>(dst.size());
    void* const queue = stream(suite);
#ifdef ACCY_HAVE_RANDOM123
    row.peer({.name = "Random123 kernel", .goal = 1, .check = right, .run = [=] {
                random123_fold(dst.get(), count, samples, halves(kSeed)[0], halves(kSeed)[1], queue);
              }});
#endif
    if (count >= 1 << 18 && samples >= 64) {
      row.peer({.name = "integer pipe",
                .goal = 0.88,
                .run = [=] { rotate_and_xor(dst.get(), count, samples, queue); },
                .is_roof = true});
    }
    const auto length = static_cast<int>(2 * samples);
    const std::size_t total = dst.size() * length;
    T* const draws = static_cast<T*>(row.scratch(total * sizeof(T)));
    add_philox(suite, row, {.name = "cuRAND Philox + CUB", .goal = 2, .check = has_uniform_mean(dst, length)},
               [=](const Philox& philox) {
                 philox.fill(draws, total);
                 cub_fold(dst.get(), draws, count, length, queue);
               });
  };
  add_fold_rows<T>(suite, {{1 << 12, 16}, {1 << 18, 64}, {1000003, 3}, {1 << 22, 64}, {1 << 14, 4096}}, add_peers);
}

template <typename T>
void add_streams(Suite& suite) {
  add_stream_rows<T>(suite, [&](Row& row, const Buffer<T>& dst, std::uint64_t, const Check&) {
    add_philox(suite, row, {.name = "cuRAND Philox", .goal = 1, .check = has_uniform_mean(dst, 1)},
               [dst](const Philox& philox) { philox.fill(dst.get(), dst.size()); });
    if (dst.size() >= 1 << 26) {
      row.roof(Roof::kWrite, 0.9);
    } else {
      row.roof(Roof::kLaunch);
    }
  });
}

}  // namespace

void add_rows(Suite& suite) {
  add_folds<float>(suite);
  add_folds<std::int32_t>(suite);
  add_streams<float>(suite);
  add_streams<std::uint32_t>(suite);
  add_normal_rows(suite, [&](Row& row, const Buffer<float>& dst) {
    add_philox(suite, row, {.name = "cuRAND Philox", .goal = 1, .check = has_normal_moments(dst)},
               [dst](const Philox& philox) { philox.fill_normal(dst.get(), dst.size()); });
    row.roof(dst.size() >= 1 << 26 ? Roof::kWrite : Roof::kLaunch);
  });
}

}  // namespace accy::bench
