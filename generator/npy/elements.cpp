#include "npy/elements.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iomanip>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

// f16 or bf16.
template <int FractionBits>
struct ShortFloat {
  static constexpr int kBias = (1 << (14 - FractionBits)) - 1;
  static constexpr int kInfinity = (2 * kBias + 1) << FractionBits;

  float widened() const {
    constexpr float kRebias = std::bit_cast<float>((254 - kBias) << 23);
    const uint32_t magnitude = bits & 0x7fff, moved = (bits & 0x8000U) << 16 | magnitude << (23 - FractionBits);
    return magnitude >= kInfinity ? std::bit_cast<float>(moved | 0x7f800000) : std::bit_cast<float>(moved) * kRebias;
  }

  uint16_t bits;
};

// Calls work(T()) with the C++ type of an element or a lane. A struct is its bytes.
template <typename Work>
auto with_element_type(accy_type type, Work work) {
  switch (element_of(type)) {
    case ACCY_I8: return work(int8_t{});
    case ACCY_I16: return work(int16_t{});
    case ACCY_I32: return work(int32_t{});
    case ACCY_I64: return work(int64_t{});
    case ACCY_U16: return work(uint16_t{});
    case ACCY_U32: return work(uint32_t{});
    case ACCY_U64: return work(uint64_t{});
    case ACCY_F16: return work(ShortFloat<10>{});
    case ACCY_BF16: return work(ShortFloat<7>{});
    case ACCY_F32: return work(float{});
    case ACCY_F64: return work(double{});
    default: return work(uint8_t{});
  }
}

// As a number that C++ can compute with.
template <typename T>
auto element(std::string_view bytes, size_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
  if constexpr (std::is_class_v<T>) {
    return value.widened();
  } else {
    return +value;
  }
}

template <typename Number>
std::string number_text(Number value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

[[noreturn]] void refuse_text(std::string_view name, std::string_view text, std::string_view kind) {
  throw UsageError(concat(name, " must be ", kind, ", not '", text, "'"));
}

std::string parse_integer(accy_type type, std::string_view text, std::string_view name) {
  const bool negative = text.starts_with('-');
  std::string_view digits = text.substr(negative || text.starts_with('+'));
  const bool is_hex = digits.starts_with("0x");
  if (is_hex) digits.remove_prefix(2);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, is_hex ? 16 : 10);
  if (digits.empty() || end != digits.end()) refuse_text(name, text, concat("an integer (", type_name(type), ')'));
  const int64_t min = integer_range(type).first;
  const uint64_t max = type == ACCY_U64 ? UINT64_MAX : integer_range(type).second;
  if (error != std::errc() || magnitude > (negative ? -static_cast<uint64_t>(min) : max)) {
    fail(name, " = ", text, " is out of range for ", type_name(type), " (", min, " to ", max, ')');
  }
  return scalar_bytes(type, negative ? -magnitude : magnitude);
}

// An f32 is read as one, since rounding twice can give its neighbour.
template <typename Real>
std::string parse_real(accy_type type, std::string_view text, std::string_view name) {
  const std::string_view digits = text.substr(text.starts_with('+') && !text.starts_with("+-"));
  Real value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (digits.empty() || end != digits.end()) refuse_text(name, text, concat("a number (", type_name(type), ')'));
  std::string bytes = scalar_bytes(type, std::bit_cast<int64_t>(double{value}));
  const double stored = std::bit_cast<double>(slot_bits(type, bytes).value_or(0));
  if (error != std::errc() || std::isinf(stored) != std::isinf(value) || (stored == 0) != (value == 0)) {
    fail(name, " = ", text, " is out of range for ", type_name(type));
  }
  return bytes;
}

double default_tolerance(accy_type type) {
  return type == ACCY_F64 ? 1e-10 : type == ACCY_F32 ? 1e-4 : type == ACCY_F16 ? 4e-3 : 3e-2;
}

}  // namespace

std::string parse_scalar(accy_type type, std::string_view text, std::string_view name) {
  if (is_struct(type)) refuse_text(name, text, "a .npy file that holds one struct");
  if (lanes_of(type) != 0) {
    const std::vector<std::string> lanes = split(text, ',');
    if (lanes.size() != lanes_of(type) || join(lanes, ",") != text) {
      refuse_text(name, text, concat(lanes_of(type), " numbers joined by commas"));
    }
    std::string bytes;
    for (const std::string& lane : lanes) bytes += parse_scalar(element_of(type), lane, name);
    return bytes;
  }
  if (is_integer(type)) return parse_integer(type, text, name);
  if (type == ACCY_F32) return parse_real<float>(type, text, name);
  if (is_float(type)) return parse_real<double>(type, text, name);
  if (text != "true" && text != "false" && text != "1" && text != "0") refuse_text(name, text, "true or false");
  return scalar_bytes(type, text == "true" || text == "1");
}

std::optional<int64_t> slot_bits(accy_type type, std::string_view bytes) {
  if (lanes_of(type) != 0) return std::nullopt;
  const int64_t bits = with_element_type(type, [&]<typename T>(T) -> int64_t {
    return std::is_integral_v<T> ? static_cast<int64_t>(element<T>(bytes, 0))
                                 : std::bit_cast<int64_t>(static_cast<double>(element<T>(bytes, 0)));
  });
  return type == ACCY_U64 && bits < 0 ? std::nullopt : std::optional(bits);
}

std::string scalar_bytes(accy_type type, int64_t slot_bits) {
  const uint64_t value = scalar_bits(slot_bits, type);
  return {reinterpret_cast<const char*>(&value), accy_type_size(type)};
}

std::string summary_of(accy_type type, std::string_view bytes) {
  if (is_struct(type) || bytes.empty()) return {};
  return with_element_type(type, [bytes]<typename T>(T) {
    constexpr size_t kShown = 8;
    const size_t count = bytes.size() / sizeof(T);
    auto min = element<T>(bytes, 0), max = min;
    double sum = 0;
    size_t nans = 0;
    for (size_t i = 0; i < count; ++i) {
      const auto value = element<T>(bytes, i);
      if (std::isnan(value)) {
        ++nans;
        continue;
      }
      if (i == nans) min = max = value;
      min = value < min ? value : min;
      max = value > max ? value : max;
      sum += value;
    }
    std::string text = "[";
    for (size_t i = 0; i < std::min(count, kShown); ++i)
      text += (i > 0 ? ", " : "") + number_text(element<T>(bytes, i));
    text += concat(count > kShown ? ", ...]" : "]", ", min ", number_text(min), ", max ", number_text(max), ", sum ",
                   std::setprecision(15), sum);
    return nans == 0 ? text : concat(text, ", and ", nans, " NaN");
  });
}

std::string first_difference(accy_type type, std::string_view left, std::string_view right, double tolerance) {
  if (left == right) return {};
  if (tolerance < 0) tolerance = default_tolerance(element_of(type));
  return with_element_type(type, [=]<typename T>(T) -> std::string {
    const size_t count = left.size() / sizeof(T);
    double mean = 0;
    for (size_t i = 0; i < count; ++i) {
      if (const double value = element<T>(left, i); std::isfinite(value)) mean += std::abs(value) / count;
    }
    const auto are_close = [&](double a, double b) {
      if (std::isnan(a) && std::isnan(b)) return true;
      return std::isfinite(a - b) && std::abs(a - b) <= tolerance * (std::abs(a) + mean);
    };
    for (size_t i = 0; i < count; ++i) {
      const auto a = element<T>(left, i), b = element<T>(right, i);
      if (a == b || (!std::is_integral_v<T> && are_close(a, b))) continue;
      return concat("element ", i / std::max(lanes_of(type), 1U), " is ", number_text(a), " against ", number_text(b));
    }
    return {};
  });
}

}  // namespace accy::generator
