// Plain conversions between the element types, and the error that a floating-point sum may have.
#pragma once

#include <accy/half.hpp>
#include <cmath>
#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

namespace accy::data {

double widened(f16 value);
double widened(bf16 value);
f16 rounded_to_f16(double value);
bf16 rounded_to_bf16(double value);

template <typename T>
double widened(T value) {
  return static_cast<double>(value);
}

// An integer or float type, as a parameter names it: "f32", "u64".
template <typename T>
std::string dtype_name() {
  return (std::is_floating_point_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u") + std::to_string(8 * sizeof(T));
}

// To nearest, ties to even.
template <typename T>
T rounded(double value) {
  if constexpr (std::is_same_v<T, f16>) {
    return rounded_to_f16(value);
  } else if constexpr (std::is_same_v<T, bf16>) {
    return rounded_to_bf16(value);
  } else {
    return static_cast<T>(value);
  }
}

template <typename To, typename From>
std::vector<To> converted(const std::vector<From>& values) {
  std::vector<To> result;
  result.reserve(values.size());
  for (const From& value : values) result.push_back(rounded<To>(widened(value)));
  return result;
}

// A nearly exact sum that knows how far a serial one may stray from it.
class Sum {
 public:
  void add(long double term) {
    total_ += term;
    magnitude_ += std::fabs(term);
    ++terms_;
  }

  double value() const { return static_cast<double>(total_); }

  // Whether `result` could come from adding the rounded terms in any order, in f64 for f64 and else in f32, and then
  // rounding once to T. `may_flush` allows for subnormals flushed to zero.
  template <typename T>
  bool admits(T result, bool may_flush = false) const {
    return admits(widened(result), sizeof(T), std::is_same_v<T, bf16>, may_flush);
  }

 private:
  bool admits(double result, std::size_t result_bytes, bool is_bf16, bool may_flush) const;

  long double total_ = 0;
  long double magnitude_ = 0;
  std::size_t terms_ = 0;
};

}  // namespace accy::data
