// Floating-point arithmetic. No multiply and add are fused unless the PTX says so, though ptxas may fuse them.
#include <cmath>

#include "lower/comparison.hpp"
#include "lower/float_form.hpp"

namespace accy::generator::lower {
namespace {

using enum Operation;
using Values = const std::vector<Value>&;

FloatForm take_form(Statement& s) { return {s, s.take_type({"f32", "f64", "f16", "f16x2", "bf16", "bf16x2"})}; }

Value as_double(Value a) { return a.is_wide() ? a : compute(F64FromF32, {a}); }

void lower_arithmetic(Statement& s) {
  const FloatForm form = take_form(s);
  const Rounding rounding = take_rounding(s);
  s.require(rounding == emulator::kNearest || !form.type.is_half());
  form.apply(s, 2, [&](Values x) {
    if (rounding == emulator::kNearest)
      return sized(s.opcode == "add" ? AddF32 : s.opcode == "sub" ? SubtractF32 : MultiplyF32, x);
    // This zero leaves the sign of a product that is zero.
    if (s.opcode == "mul")
      return directed_fma(x[0], x[1], float_constant(x[0], rounding == emulator::kDown ? 0.0 : -0.0), rounding);
    return directed_fma(x[1], float_constant(x[0], s.opcode == "add" ? 1 : -1), x[0], rounding);
  });
}

void lower_fma(Statement& s) {
  const FloatForm form = take_form(s);
  const Rounding rounding = take_rounding(s);
  s.require(rounding == emulator::kNearest || !form.type.is_half());
  form.apply(s, 3, [&](Values x) {
    // The product is exact: of two f16 as an f32, and of two bf16 as an f64.
    if (form.type.is_half() && form.type.kind == ptx::Type::Float)
      return compute(AddToOddF32, {compute(MultiplyF32, {x[0], x[1]}), x[2]});
    if (form.type.is_half())
      return compute(AddToOddF64, {compute(MultiplyF64, {as_double(x[0]), as_double(x[1])}), as_double(x[2])});
    return rounding == emulator::kNearest ? sized(FmaF32, x) : directed_fma(x[0], x[1], x[2], rounding);
  });
}

// Those that a GPU approximates are rounded to the nearest here.
void lower_division_or_root(Statement& s) {
  const FloatForm form{s, s.take_type({"f32", "f64"})};
  const Rounding rounding = take_rounding(s);
  const bool is_fast_division = s.take_any({"approx", "full"}) == "approx" && s.opcode == "div";
  form.apply(s, s.opcode == "div" ? 2 : 1, [&](std::vector<Value> x) {
    // It multiplies by the reciprocal, which is 0 where it would be subnormal.
    if (is_fast_division) {
      x[1] = select(compare(LessF32, float_constant(x[1], 0x1p126), absolute(x[1])),
                    compute(MultiplyF32, {x[1], float_constant(x[1], INFINITY)}), x[1]);
    }
    if (s.opcode == "rsqrt") x[0] = sized(SquareRootF32, x);
    if (s.opcode.starts_with('r')) x.insert(x.begin(), float_constant(x[0], 1));
    if (rounding == emulator::kNearest) return sized(s.opcode == "sqrt" ? SquareRootF32 : DivideF32, x);
    // Rounding twice in one direction is as good as once.
    const Value mode = s.builder.wide(rounding);
    const Value result = s.opcode == "sqrt" ? compute(SquareRootRounded, {as_double(x[0]), mode})
                                            : compute(DivideRounded, {as_double(x[0]), as_double(x[1]), mode});
    return x[0].is_wide() ? result : compute(F32Rounded, {result, mode});
  });
}

void lower_float_extreme(Statement& s) {
  const FloatForm form = take_form(s);
  const bool keeps_nan = s.take("NaN"), combines_signs = s.take("xorsign") && s.take("abs");
  form.apply(s, 2, [&](Values x) {
    const Operation extreme = s.opcode == "min" ? MinF32 : MaxF32;
    const Value result = combines_signs
                             ? sized(extreme, {absolute(x[0]), absolute(x[1])}) | ((x[0] ^ x[1]) & 0x80000000)
                             : sized(extreme, x);
    return keeps_nan ? select(is_nan(x[0]) | is_nan(x[1]), float_constant(result, NAN), result) : result;
  });
}

void lower_power_of_two(Statement& s) {
  s.take_one({"approx"});
  FloatForm form = take_form(s);
  const bool has_subnormals = !form.flushes && !form.type.is_half();
  form.flushes &= form.type.is_half();  // the operation does it
  form.apply(s, 1, [&](Values x) {
    if (!has_subnormals) return compute(PowerOfTwo, x);
    const Value is_small = compare(LessF32, x[0], float_constant(x[0], -126));
    const auto if_small = [&](double number, double other) {
      return select(is_small, float_constant(x[0], number), float_constant(x[0], other));
    };
    return compute(MultiplyF32,
                   {compute(PowerOfTwo, {compute(AddF32, {x[0], if_small(32, 0)})}), if_small(0x1p-32, 1)});
  });
}

template <Operation Function>
void lower_approximation(Statement& s) {
  s.take_one({"approx"});
  take_form(s).apply(s, 1, [](Values x) { return compute(Function, x); });
}

Value compare_floats(std::string_view relation, Value a, Value b) {
  if (relation == "num") return ~(is_nan(a) | is_nan(b));
  if (relation == "nan") return is_nan(a) | is_nan(b);
  if (relation == "eq") return compare(EqualF32, a, b);
  if (relation == "ne") return compare(LessF32, a, b) | compare(LessF32, b, a);
  if (relation == "lt") return compare(LessF32, a, b);
  if (relation == "le") return compare(AtMostF32, a, b);
  if (relation == "gt") return compare(LessF32, b, a);
  if (relation == "ge") return compare(AtMostF32, b, a);
  // Those that hold for a NaN deny one that does not.
  static const std::map<std::string_view, std::string_view> kOpposites{{"equ", "ne"}, {"neu", "eq"}, {"ltu", "ge"},
                                                                       {"leu", "gt"}, {"gtu", "le"}, {"geu", "lt"}};
  return ~compare_floats(kOpposites.at(relation), a, b);
}

void lower_comparison(Statement& s) {
  const std::optional<ptx::Type> result = s.opcode == "set" ? std::optional(s.take_type()) : std::nullopt;
  const FloatForm form = take_form(s);
  const std::string_view relation =
      s.take_one({"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"});
  const auto of = [&](uint32_t element) {
    return compare_floats(relation, form.unpack(s.read(1, form.type), element),
                          form.unpack(s.read(2, form.type), element));
  };
  if (!result) return write_predicates(s, of(0), form.type.is_pair ? std::optional(of(1)) : std::nullopt);
  const auto combined = with_last_operand(s);
  const Value low = truth_as(*result, combined(of(0)));
  s.write(form.type.is_pair ? (low & 0xffff) | truth_as(*result, combined(of(1))) << 16 : low);
}

void lower_class_test(Statement& s) {
  const std::string_view kind = s.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Value size = absolute(s.read(1, s.take_type({"f32", "f64"}))), infinity = float_constant(size, INFINITY);
  const Value is_finite = compare(LessF32, size, infinity);
  const Value is_subnormal = compare(LessF32, size, float_constant(size, size.is_wide() ? 0x1p-1022 : 0x1p-126)) &
                             compare(LessF32, float_constant(size, 0), size);
  s.write(kind == "finite"      ? is_finite
          : kind == "infinite"  ? compare(EqualF32, size, infinity)
          : kind == "normal"    ? is_finite & ~is_subnormal
          : kind == "subnormal" ? is_subnormal
          : kind == "number"    ? ~is_nan(size)
                                : is_nan(size));
}

}  // namespace

const Handlers kFloatHandlers{
    {"add", lower_arithmetic},
    {"sub", lower_arithmetic},
    {"mul", lower_arithmetic},
    {"fma", lower_fma},
    {"mad", lower_fma},
    {"div", lower_division_or_root},
    {"rcp", lower_division_or_root},
    {"sqrt", lower_division_or_root},
    {"rsqrt", lower_division_or_root},
    {"min", lower_float_extreme},
    {"max", lower_float_extreme},
    {"neg", [](Statement& s) { take_form(s).apply(s, 1, [](Values x) { return negated(x[0]); }); }},
    {"abs", [](Statement& s) { take_form(s).apply(s, 1, [](Values x) { return absolute(x[0]); }); }},
    {"copysign",
     [](Statement& s) {
       take_form(s).apply(s, 2, [](Values x) { return absolute(x[1]) | (x[0] & float_constant(x[0], -0.0)); });
     }},
    {"ex2", lower_power_of_two},
    {"lg2", lower_approximation<BinaryLogarithm>},
    {"sin", lower_approximation<Sine>},
    {"cos", lower_approximation<Cosine>},
    {"tanh", lower_approximation<HyperbolicTangent>},
    {"setp", lower_comparison},
    {"set", lower_comparison},
    {"testp", lower_class_test},
};

}  // namespace accy::generator::lower
