// Floating-point arithmetic, and the conversions to and from its types.
#include <cmath>

#include "instructions.hpp"

namespace accy::instructions {
namespace {

const Names kRoundings{".rn", ".rz", ".rm", ".rp"};

// A number wins over a NaN, and -0 is less than +0.
Real lesser(Real a, Real b) { return a == b && std::signbit(a) ? a : std::isnan(b) || a < b ? a : b; }
Real greater(Real a, Real b) { return -lesser(-a, -b); }

void add_rounded(Table& table, const std::string& modifiers, const std::string& t) {
  const std::string tail = modifiers + '.' + t;
  table.real("add" + tail, {t, t, t}, FORMULA(a + b));
  table.real("sub" + tail, {t, t, t}, FORMULA(a - b));
  table.real("mul" + tail, {t, t, t}, FORMULA(a * b));
  table.real("fma" + tail, {t, t, t, t}, FORMULA(std::fma(a, b, c)));
  if (Type(t).bits == 16 || modifiers.ends_with("sat")) return;
  table.real("div" + tail, {t, t, t}, FORMULA(a / b));
  table.real("rcp" + tail, {t, t}, FORMULA(1 / a));
  table.real("sqrt" + tail, {t, t}, FORMULA(std::sqrt(a)));
}

void add_exact(Table& table, const std::string& flush, const std::string& t) {
  const std::string tail = flush + '.' + t;
  table.real("neg" + tail, {t, t}, FORMULA(-a));
  table.real("abs" + tail, {t, t}, FORMULA(std::abs(a)));
  table.real("min" + tail, {t, t, t}, FORMULA(lesser(a, b)));
  table.real("max" + tail, {t, t, t}, FORMULA(greater(a, b)));
  if (t != "f64") {
    table.real("min" + flush + ".NaN." + t, {t, t, t}, FORMULA(std::isunordered(a, b) ? NAN : lesser(a, b)));
    table.real("max" + flush + ".xorsign.abs." + t, {t, t, t},
               FORMULA(greater(std::abs(a), std::abs(b)) * (std::signbit(a) == std::signbit(b) ? 1 : -1)));
  }
  // Only `set` has a result for each element.
  const std::string test = Type(t).elements == 2 ? "set." : "setp.", result = test == "set." ? t : "pred";
  const auto compare = [&](const std::string& relation, const auto& formula) {
    table.real(test + relation + flush + (result == t ? '.' + t : "") + '.' + t, {result, t, t}, formula);
  };
  compare("eq", FORMULA(a == b));
  compare("ltu", FORMULA(!(a >= b)));
  if (t != "f32" && t != "f64") return;
  compare("ne", FORMULA(std::islessgreater(a, b)));
  compare("lt", FORMULA(a < b));
  if (!flush.empty()) return;
  compare("le", FORMULA(a <= b));
  compare("gt", FORMULA(a > b));
  compare("ge", FORMULA(a >= b));
  compare("equ", FORMULA(!std::islessgreater(a, b)));
  compare("neu", FORMULA(a != b));
  compare("leu", FORMULA(!(a > b)));
  compare("gtu", FORMULA(!(a <= b)));
  compare("geu", FORMULA(!(a < b)));
  compare("num", FORMULA(!std::isunordered(a, b)));
  compare("nan", FORMULA(std::isunordered(a, b)));

  const auto is_subnormal = [limit = t == "f32" ? 0x1p-126 : 0x1p-1022](Real a) {
    return a != 0 && std::abs(a) < limit;
  };
  table.real("testp.finite." + t, {"pred", t}, FORMULA(std::isfinite(a)));
  table.real("testp.infinite." + t, {"pred", t}, FORMULA(std::isinf(a)));
  table.real("testp.number." + t, {"pred", t}, FORMULA(!std::isnan(a)));
  table.real("testp.notanumber." + t, {"pred", t}, FORMULA(std::isnan(a)));
  table.real("testp.normal." + t, {"pred", t}, FORMULA(std::isfinite(a) && !is_subnormal(a)));
  table.real("testp.subnormal." + t, {"pred", t}, FORMULA(is_subnormal(a)));
  table.real("copysign." + t, {t, t, t}, FORMULA(std::copysign(b, a)));
  table.real("set.lt.s32." + t, {"s32", t, t}, FORMULA(a < b ? -1 : 0));
  table.real("slct." + t + ".f32", {t, t, t, "f32"}, FORMULA(c >= 0 ? a : b));
}

void add_approximations(Table& table) {
  const auto within = [](Real relative, Real absolute = 0x1p-149) {
    return [=](const Operands&, Real exact) { return std::abs(exact) * relative + absolute; };
  };
  const Names one(2, "f32"), two(3, "f32");
  for (const std::string tail : {".f32", ".ftz.f32"}) {
    table.real("rcp.approx" + tail, one, FORMULA(1 / a)).tolerance = within(0x1p-23);
    table.real("sqrt.approx" + tail, one, FORMULA(std::sqrt(a))).tolerance = within(0x1p-23);
    table.real("rsqrt.approx" + tail, one, FORMULA(1 / std::sqrt(a))).tolerance = within(std::exp2(-22.9));
    table.real("div.full" + tail, two, FORMULA(a / b)).tolerance = within(0x1p-22);
    table.real("div.approx" + tail, two, FORMULA(a / (std::abs(b) > 0x1p126 ? b * INFINITY : b))).tolerance =
        within(0x1p-22);
    table.real("ex2.approx" + tail, one, FORMULA(std::exp2(a))).tolerance = within(0x1p-22);
    table.real("lg2.approx" + tail, one, FORMULA(std::log2(a))).tolerance = within(0x1p-22, 0x1p-22);
  }
  // The ISA bounds their error only for small angles.
  const auto for_angle = [](const Operands& x, Real) {
    return std::abs(Type("f32").real(x[0])) < 314 ? std::exp2(-20.5) : 2;
  };
  table.real("sin.approx.f32", one, FORMULA(std::sin(a))).tolerance = for_angle;
  table.real("cos.approx.f32", one, FORMULA(std::cos(a))).tolerance = for_angle;
  table.real("tanh.approx.f32", one, FORMULA(std::tanh(a))).tolerance = within(0x1p-11);
  table.real("tanh.approx.f16x2", Names(2, "f16x2"), FORMULA(std::tanh(a))).tolerance = within(0, std::exp2(-10.987));
  table.real("tanh.approx.bf16", Names(2, "bf16"), FORMULA(std::tanh(a))).tolerance = within(0, 0x1p-8);
  table.real("ex2.approx.f16x2", Names(2, "f16x2"), FORMULA(std::exp2(a))).tolerance = within(std::exp2(-9.9), 0x1p-24);
  table.real("ex2.approx.ftz.bf16", Names(2, "bf16"), FORMULA(std::exp2(a))).tolerance = within(0x1p-7);
  table.real("rsqrt.approx.f64", Names(2, "f64"), FORMULA(1 / std::sqrt(a))).tolerance = within(0x1p-51, 0);
}

void convert(Table& table, const std::string& modifiers, const std::string& to, const std::string& from) {
  table.real("cvt" + modifiers + '.' + to + '.' + from, {to, from}, FORMULA(a));
}

// The first operand goes to the upper half.
void convert_two(Table& table, const std::string& modifiers, const std::string& to) {
  table.add("cvt" + modifiers + '.' + to + ".f32", {to, "f32", "f32"},
            [=, type = Type(to), source = Type("f32")](const Operands* warp, uint32_t lane) {
              return encode(source.real(warp[lane][0]), type, modifiers) << type.bits |
                     encode(source.real(warp[lane][1]), type, modifiers);
            });
}

void add_float_conversions(Table& table) {
  for (const std::string real : {"f16", "bf16", "f32", "f64"}) {
    for (const std::string& rounding : kRoundings) {
      for (const std::string whole : {"u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64"}) {
        // The narrow integers take the same path in each direction of rounding.
        if (Type(whole).bits < 32 && (rounding != ".rz" || (real == "bf16" && Type(whole).bits == 8))) continue;
        convert(table, rounding, real, whole);
        convert(table, rounding + 'i', whole, real);
      }
      convert(table, rounding + 'i', real, real);
      for (const char* wider : {"f32", "f64"}) {
        if (Type(wider).bits > Type(real).bits) convert(table, rounding, real, wider);
      }
    }
    if (Type(real).bits < 32) convert(table, "", "f32", real);
    if (Type(real).bits < 64) convert(table, "", "f64", real);
    if (real != "bf16") convert(table, ".sat", real, real);
  }
  convert(table, ".rn", "bf16", "f16");
  convert(table, ".rn", "f16", "bf16");
  convert(table, ".rpi.ftz", "s32", "f32");
  convert(table, ".rmi.ftz", "f32", "f32");
  convert(table, ".rp.ftz", "f16", "f32");
  convert(table, ".rn.ftz", "f32", "f64");
  convert(table, ".ftz", "f64", "f32");
  convert(table, ".rn.sat", "f32", "s32");
  for (const char* modifiers : {".rn", ".rz.relu", ".rn.satfinite"}) {
    for (const char* pair : {"f16x2", "bf16x2"}) convert_two(table, modifiers, pair);
  }
  for (const std::string relu : {"", ".relu"}) {
    for (const char* pair : {"e4m3x2", "e5m2x2"}) {
      convert_two(table, ".rn.satfinite" + relu, pair);
      convert(table, ".rn.satfinite" + relu, pair, "f16x2");
      convert(table, ".rn" + relu, "f16x2", pair);
    }
  }
  for (const std::string rounding : {".rna", ".rn", ".rz"}) {
    table.add("cvt" + rounding + ".tf32.f32", {"f32", "f32"}, [=](const Operands* warp, uint32_t lane) {
      return encode(Type("f32").real(warp[lane][0]), Type("tf32"), rounding) << 13;
    });
  }
}

}  // namespace

void add_float_forms(Table& table) {
  for (const std::string& rounding : kRoundings) {
    add_rounded(table, rounding, "f32");
    add_rounded(table, rounding, "f64");
  }
  for (const char* modifiers : {".rn.ftz", ".rp.ftz", ".rn.sat"}) add_rounded(table, modifiers, "f32");
  add_rounded(table, ".rn.ftz.sat", "f16x2");
  for (const std::string t : {"f16", "f16x2", "bf16", "bf16x2"}) {
    add_rounded(table, ".rn", t);
    table.real("fma.rn.relu." + t, Names(4, t), FORMULA(std::fma(a, b, c)));
  }
  for (const char* type : {"f16", "f16x2", "bf16", "bf16x2", "f32", "f64"}) add_exact(table, "", type);
  for (const char* type : {"f16x2", "f32"}) add_exact(table, ".ftz", type);
  table.add("setp.lt.f16x2 p|d, a, b;", {"pred", "f16x2", "f16x2"},
            [half = Type("f16")](const Operands* warp, uint32_t lane) {
              return half.real(warp[lane][0] >> 16) < half.real(warp[lane][1] >> 16);
            });
  add_approximations(table);
  add_float_conversions(table);
}

}  // namespace accy::instructions
