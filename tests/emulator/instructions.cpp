#include "instructions.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <map>

namespace accy::instructions {
namespace {

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

int least_exponent(const Type& type) { return 2 - (1 << (type.bits - type.fraction_bits - 2)); }
// e4m3 has no infinity, and only its last code is a NaN.
bool is_e4m3(const Type& type) { return type.bits == 8 && type.fraction_bits == 3; }
uint64_t first_special(const Type& type) {
  return is_e4m3(type) ? 0x7f : low_bits(-1, type.bits - 1) >> type.fraction_bits << type.fraction_bits;
}

Real flushed(Real value, const Type& type, const std::string& text) {
  const bool flushes =
      has(text, ".ftz") && type.is_float() && (type.bits == 32 || (type.bits == 16 && !has(text, "cvt")));
  return flushes && std::abs(value) < std::ldexp(1.0L, least_exponent(type)) ? std::copysign(0.0L, value) : value;
}

Real round_to_whole(Real value, const std::string& text) {
  return has(text, ".rz")    ? std::trunc(value)
         : has(text, ".rm")  ? std::floor(value)
         : has(text, ".rp")  ? std::ceil(value)
         : has(text, ".rna") ? std::round(value)
                             : std::nearbyint(value);
}

// Of the two neighbours of an inexact result, the odd one rounds to a narrower type as the exact result would.
Real round_to_odd(const std::function<Real()>& compute, const std::string& text) {
  std::fesetround(FE_DOWNWARD);
  const Real below = compute();
  std::fesetround(FE_UPWARD);
  const Real above = compute();
  std::fesetround(FE_TONEAREST);
  if (below == above) return has(text, ".rm") ? below : above;  // a zero's sign may differ
  return (*reinterpret_cast<const uint8_t*>(&below) & 1) != 0 ? below : above;
}

// `element` gives the result for one element of each operand.
auto on_elements(const Names& names, const std::function<uint64_t(const std::vector<Type>&, Operands)>& element) {
  return [element, types = std::vector<Type>(names.begin(), names.end())](const Operands* warp, uint32_t lane) {
    uint64_t result = 0;
    for (uint32_t index = 0; index < types[0].elements; ++index) {
      Operands operands = warp[lane];
      for (size_t i = 1; i < types.size(); ++i) operands[i - 1] >>= index * types[i].bits;
      result |= low_bits(element(types, operands), types[0].bits) << index * types[0].bits;
    }
    return result;
  };
}

}  // namespace

Type::Type(const std::string& name) {
  static const std::map<std::string, std::pair<uint32_t, uint32_t>> kFloats{
      {"e4m3", {8, 3}},   {"e5m2", {8, 2}},  {"f16", {16, 10}}, {"bf16", {16, 7}},
      {"tf32", {19, 10}}, {"f32", {32, 23}}, {"f64", {64, 52}}};
  if (name == "pred") return;
  elements = name.ends_with("x2") ? 2 : 1;
  is_signed = name[0] == 's';
  const auto format = kFloats.find(name.substr(0, name.find('x')));
  std::tie(bits, fraction_bits) =
      format != kFloats.end() ? format->second : std::pair<uint32_t, uint32_t>(std::stoi(name.substr(1)), 0);
}

Whole Type::whole(uint64_t word) const { return least() + low_bits(word - least(), bits); }

Real Type::real(uint64_t word) const {
  if (!is_float()) return whole(word);
  const uint64_t magnitude = low_bits(word, bits - 1), scale = std::max<uint64_t>(magnitude >> fraction_bits, 1) - 1;
  const Real size = magnitude < first_special(*this)
                        ? std::ldexp(Real(magnitude - (scale << fraction_bits)),
                                     static_cast<int>(scale - fraction_bits) + least_exponent(*this))
                    : low_bits(word, fraction_bits) == 0 ? INFINITY
                                                         : NAN;
  return (word >> (bits - 1) & 1) != 0 ? -size : size;
}

uint64_t encode(Real value, const Type& type, const std::string& modifiers) {
  if (!type.is_float()) {
    if (std::isnan(value)) return has(modifiers, "64") ? uint64_t{1} << (type.bits - 1) : 0;
    return static_cast<Whole>(std::clamp<Real>(round_to_whole(value, modifiers), type.least(), type.greatest()));
  }
  if (has(modifiers, ".sat.")) value = value > 0 ? std::min(value, 1.0L) : 0;
  if (has(modifiers, ".relu") && value <= 0) value = 0;
  if (std::isnan(value)) return low_bits(-1, type.bits - 1);
  if (has(modifiers, "i.")) value = round_to_whole(value, modifiers);  // such as .rni

  uint64_t magnitude = first_special(type);
  if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), least_exponent(type));
    const Real steps =
        std::abs(round_to_whole(std::ldexp(value, static_cast<int>(type.fraction_bits) - exponent), modifiers));
    const Whole code = (Whole{exponent - least_exponent(type)} << type.fraction_bits) + static_cast<Whole>(steps);
    const bool rounds_inward = has(modifiers, ".rz") || has(modifiers, value < 0 ? ".rp" : ".rm");
    magnitude = std::min<Whole>(code, magnitude - (rounds_inward ? 1 : 0));
  }
  if (has(modifiers, ".satfinite")) magnitude = std::min(magnitude, first_special(type) - 1);
  if (flushed(type.real(magnitude), type, modifiers) == 0) magnitude = 0;
  return magnitude | uint64_t{std::signbit(value)} << (type.bits - 1);
}

Form& Table::add(const std::string& text, const Names& types, decltype(Form::expected) expected) {
  const std::string operands = std::string(" d, a, b, c, e").substr(0, 3 * types.size() - 1) + ';';
  return forms.emplace_back(
      Form{text.ends_with(';') ? text : text + operands, {types.begin(), types.end()}, std::move(expected), {}});
}

void Table::whole(const std::string& text, const Names& types,
                  const std::function<Whole(Whole, Whole, Whole, Whole)>& formula) {
  add(text, types, on_elements(types, [=](const std::vector<Type>& all, Operands operands) {
        Whole x[4] = {};
        for (size_t i = 1; i < all.size(); ++i) x[i - 1] = all[i].whole(operands[i - 1]);
        return formula(x[0], x[1], x[2], x[3]);
      }));
}

Form& Table::real(const std::string& text, const Names& types,
                  const std::function<Real(Real, Real, Real, Real)>& formula) {
  return add(text, types, on_elements(types, [=](const std::vector<Type>& all, Operands operands) {
               Real x[4] = {};
               for (size_t i = 1; i < all.size(); ++i) x[i - 1] = flushed(all[i].real(operands[i - 1]), all[i], text);
               return encode(round_to_odd([&] { return formula(x[0], x[1], x[2], x[3]); }, text), all[0], text);
             }));
}

}  // namespace accy::instructions
