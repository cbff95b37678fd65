// The reference for both families' sums.
#pragma once

#include "conformance.hpp"

namespace accy::conformance {

// Integers wrap and must match. A float may be as far off as a serial sum.
template <typename T>
class ExpectedSums {
 public:
  void start_sum() {
    integers_.push_back(0);
    reals_.emplace_back();
  }

  // To the latest sum.
  void add(T value, T factor = 1) {
    if constexpr (std::is_integral_v<T>) {
      integers_.back() += static_cast<std::uint64_t>(value) * static_cast<std::uint64_t>(factor);
    } else {
      reals_.back().add(static_cast<long double>(value) * factor);
    }
  }

  void check(const std::vector<T>& sums) const {
    if constexpr (std::is_integral_v<T>) {
      check_same(sums, {integers_.begin(), integers_.end()});
    } else {
      check_sums(sums, reals_);
    }
  }

 private:
  std::vector<std::uint64_t> integers_;
  std::vector<Sum> reals_;
};

// Whole numbers of 24 bits. Their sums are exact in f64 and not in f32, so a lost term or an early rounding shows.
template <typename T>
std::vector<T> whole_terms(Random& random, std::size_t count) {
  std::vector<T> terms(count);
  for (T& term : terms) term = static_cast<T>(random.integer(-(1 << 24), 1 << 24));
  return terms;
}

// Terms that cancel in pairs. Their sum is nothing but rounding errors, so any change in its order shows.
template <typename T>
std::vector<T> cancelling_terms(Random& random, std::size_t pairs) {
  std::vector<T> terms;
  for (std::size_t i = 0; i < pairs; ++i) {
    const auto term = static_cast<T>(std::exp2(random.real(-30, 30)));
    terms.insert(terms.end(), {term, -term});
  }
  random.shuffle(terms);
  return terms;
}

// Calls visit(kernel, a value of its dtype) for each of the entries.
template <typename Visit>
void for_each_entry(const std::vector<Kernel>& kernels, Visit visit) {
  for (const Kernel& kernel : kernels) {
    with_dtype<float, double, std::int32_t, std::int64_t>(kernel.parameter("dtype"),
                                                          [&](auto zero) { visit(kernel, zero); });
  }
}

}  // namespace accy::conformance
