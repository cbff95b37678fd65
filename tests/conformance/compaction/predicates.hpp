// The predicates, and inputs for them, as both families' tests need them.
#pragma once

#include "conformance.hpp"

namespace accy::conformance {

template <typename T>
inline const std::string kDtype = "dtype=" + dtype_name<T>();

template <typename T>
struct Predicate {
  Predicate(const Kernel& kernel, T limit)
      : is_greater(kernel.parameter("predicate") == "greater"),
        is_less(kernel.parameter("predicate") == "less"),
        threshold(limit) {}

  bool keeps(T value) const { return is_greater ? value > threshold : is_less ? value < threshold : value != 0; }

  std::vector<Argument> complete(std::vector<Argument> arguments) const {
    if (is_greater || is_less) arguments.emplace_back(threshold);
    return arguments;
  }

  bool is_greater;
  bool is_less;
  T threshold;
};

// About `share` of the values are at least 10, and the rest are 0.
template <typename T>
std::vector<T> sparse_values(Random& random, std::size_t count, double share) {
  auto values = random.values<T>(count, 10, 1e6);
  for (T& value : values) value = random.chance(share) ? value : 0;
  return values;
}

inline std::vector<float> matrix_values(const DataFile& file) {
  const std::vector<double> values = read_matrix_market(file.path).values;
  return {values.begin(), values.end()};
}

}  // namespace accy::conformance
