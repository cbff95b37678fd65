// Integer arithmetic, logic, and conversions between integers.
#include <algorithm>
#include <bit>
#include <map>

#include "instructions.hpp"

namespace accy::instructions {
namespace {

// The low 128 bits, which is all that two 64-bit factors have.
Whole times(Whole a, Whole b) { return static_cast<__uint128_t>(a) * b; }
Whole magnitude(Whole a) { return a < 0 ? -a : a; }
Whole clamped(Whole a, const Type& type) { return std::clamp(a, type.least(), type.greatest()); }
Whole bit(Whole a, Whole place) { return a >> place & 1; }
Whole field(Whole a, int index, int bits, bool is_signed) {
  return Type((is_signed ? "s" : "u") + std::to_string(bits)).whole(a >> index * bits);
}

Whole sum(int count, const std::function<Whole(int)>& term) {
  Whole total = 0;
  for (int i = 0; i < count; ++i) total += term(i);
  return total;
}

Whole from_bits(int count, const std::function<Whole(int)>& bit_at) {
  return sum(count, [&](int i) { return bit_at(i) << i; });
}

void add_arithmetic(Table& table, const std::string& t) {
  const Type type(t);
  const int bits = type.bits;
  const Names two(3, t), three(4, t);
  table.whole("add." + t, two, FORMULA(a + b));
  table.whole("sub." + t, two, FORMULA(a - b));
  table.whole("mul.lo." + t, two, FORMULA(times(a, b)));
  table.whole("mul.hi." + t, two, FORMULA(times(a, b) >> bits));
  table.whole("mad.lo." + t, three, FORMULA(low_bits(times(a, b), bits) + c));
  table.whole("mad.hi." + t, three, FORMULA((times(a, b) >> bits) + c));
  table.whole("min." + t, two, FORMULA(std::min(a, b)));
  table.whole("max." + t, two, FORMULA(std::max(a, b)));
  table.whole("sad." + t, three, FORMULA(c + magnitude(a - b)));
  // The ISA leaves division by zero open. This is what the code for sm_90 gives.
  table.whole("div." + t, two, FORMULA(b == 0 ? -1 : a / b));
  table.whole("rem." + t, two, FORMULA(b == 0 ? -1 : a % b));
  table.whole("div." + t + " t, a, 8; rem." + t + " d, a, 16; mad.lo." + t + " d, t, 32, d;", {t, t},
              FORMULA(a / 8 * 32 + a % 16));
  table.whole("shr." + t, {t, t, "u32"}, FORMULA(a >> std::min<Whole>(b, 64)));
  if (type.is_signed) table.whole("abs." + t, {t, t}, FORMULA(magnitude(a)));
  if (type.is_signed) table.whole("neg." + t, {t, t}, FORMULA(-a));
  if (bits < 64) {
    const std::string wide = t[0] + std::to_string(2 * bits);
    table.whole("mul.wide." + t, {wide, t, t}, FORMULA(a * b));
    table.whole("mad.wide." + t, {wide, t, t, wide}, FORMULA(a * b + c));
  }
  const Names compared{"pred", t, t};
  table.whole("setp.eq." + t, compared, FORMULA(a == b));
  table.whole("setp.ne." + t, compared, FORMULA(a != b));
  table.whole((type.is_signed ? "setp.lt." : "setp.lo.") + t, compared, FORMULA(a < b));
  table.whole((type.is_signed ? "setp.le." : "setp.ls.") + t, compared, FORMULA(a <= b));
  table.whole((type.is_signed ? "setp.gt." : "setp.hi.") + t, compared, FORMULA(a > b));
  table.whole((type.is_signed ? "setp.ge." : "setp.hs.") + t, compared, FORMULA(a >= b));
  if (bits == 16) return;

  const auto top_bit = [](Whole a) {
    return static_cast<int>(std::bit_width(static_cast<uint64_t>(a < 0 ? ~a : a))) - 1;
  };
  table.whole("bfind." + t, {"u32", t}, FORMULA(top_bit(a)));
  table.whole("bfind.shiftamt." + t, {"u32", t}, FORMULA(top_bit(a) < 0 ? -1 : bits - 1 - top_bit(a)));
  table.whole("and.b32 b, b, 255; and.b32 c, c, 255; bfe." + t + " d, a, b, c;", {t, t, "u32", "u32"},
              FORMULA(from_bits(bits, [=, place = b & 255, length = c & 255](int i) {
                if (i < length && place + i < bits) return bit(a, place + i);
                return type.is_signed && length != 0 ? bit(a, std::min<Whole>(place + length, bits) - 1) : 0;
              })));
}

// The last instruction of each shows the carry.
void add_carries(Table& table, const std::string& t) {
  const int bits = Type(t).bits;
  const Names four(5, t);
  const auto chain = [&](const std::string& first, const std::string& second, const std::string& last) {
    return first + ".cc." + t + " t, a, b; " + second + ".cc." + t + " t, c, e; " + last + '.' + t + " d, t, t;";
  };
  table.whole("add.cc." + t + " t, a, b; addc." + t + " d, c, e;", four, FORMULA(c + e + ((a + b) >> bits)));
  table.whole("sub.cc." + t + " t, a, b; subc." + t + " d, c, e;", four, FORMULA(c - e - (a < b)));
  table.whole(chain("add", "addc", "addc"), four,
              FORMULA(2 * (c + e + ((a + b) >> bits)) + ((c + e + ((a + b) >> bits)) >> bits)));
  table.whole(chain("sub", "subc", "subc"), four, FORMULA(-(c < e + (a < b))));
  table.whole("mad.lo.cc." + t + " t, a, b, c; madc.hi." + t + " d, a, b, e;", four,
              FORMULA((times(a, b) >> bits) + e + ((low_bits(times(a, b), bits) + c) >> bits)));
}

void add_logic(Table& table, const std::string& t) {
  const int bits = Type(t).bits;
  table.whole("and." + t, {t, t, t}, FORMULA(a & b));
  table.whole("or." + t, {t, t, t}, FORMULA(a | b));
  table.whole("xor." + t, {t, t, t}, FORMULA(a ^ b));
  table.whole("not." + t, {t, t}, FORMULA(~a));
  if (bits == 1) return;
  table.whole("cnot." + t, {t, t}, FORMULA(a == 0));
  table.whole("shl." + t, {t, t, "u32"}, FORMULA(b >= bits ? 0 : a << b));
  table.whole("selp." + t, {t, t, t, "pred"}, FORMULA(c ? a : b));
  table.whole("slct." + t + ".s32", {t, t, t, "s32"}, FORMULA(c >= 0 ? a : b));
  table.whole("mov." + t + " d, a; @!c xor." + t + " d, d, b;", {t, t, t, "pred"}, FORMULA(c ? a : a ^ b));
  if (bits == 16) return;
  table.whole("popc." + t, {"u32", t}, FORMULA(sum(bits, [=](int i) { return bit(a, i); })));
  table.whole("clz." + t, {"u32", t}, FORMULA(sum(bits, [=](int i) { return a >> i == 0; })));
  table.whole("brev." + t, {t, t}, FORMULA(from_bits(bits, [=](int i) { return bit(a, bits - 1 - i); })));
  table.whole("and.b32 c, c, 255; and.b32 e, e, 255; bfi." + t + " d, a, b, c, e;", {t, t, t, "u32", "u32"},
              FORMULA(from_bits(bits, [=, place = c & 255](int i) {
                return i >= place && i < place + (e & 255) ? bit(a, i - place) : bit(b, i);
              })));
  const std::string half = "b" + std::to_string(bits / 2);
  table.whole("mov." + t + " d, {a, b};", {t, half, half}, FORMULA(a | b << bits / 2));
  table.whole("mov." + t + " {t, d}, a;", {half, t}, FORMULA(a >> bits / 2));
}

Whole nth_set_bit(Whole bits, Whole base, Whole n) {
  if (n == 0) return bit(bits, base) != 0 ? base : -1;
  for (Whole place = base, seen = 0; place >= 0 && place < 32; place += n < 0 ? -1 : 1) {
    if ((seen += bit(bits, place)) == magnitude(n)) return place;
  }
  return -1;
}

void add_bit_shuffles(Table& table) {
  const Names two(3, "b32"), three(4, "b32");
  for (const std::string mode : {"clamp", "wrap"}) {
    const auto count = [clamps = mode == "clamp"](Whole n) { return clamps ? std::min<Whole>(n, 32) : n % 32; };
    table.whole("shf.l." + mode + ".b32", three, FORMULA((b << 32 | a) << count(c) >> 32));
    table.whole("shf.r." + mode + ".b32", three, FORMULA((b << 32 | a) >> count(c)));
    table.whole("bmsk." + mode + ".b32", two, FORMULA(((Whole{1} << count(b)) - 1) << count(a)));
    table.whole("szext." + mode + ".u32", two, FORMULA(count(b) == 0 ? 0 : field(a, 0, count(b), false)));
    table.whole("szext." + mode + ".s32", two, FORMULA(count(b) == 0 ? 0 : field(a, 0, count(b), true)));
  }
  for (const int truths : {0x00, 0xff, 0x80, 0xfe, 0x1a, 0x96, 0xe8, 0xca, 0x0f, 0x55}) {
    table.whole("lop3.b32 d, a, b, c, " + std::to_string(truths) + ';', three,
                FORMULA(from_bits(32, [=](int i) { return bit(truths, 4 * bit(a, i) + 2 * bit(b, i) + bit(c, i)); })));
  }
  table.whole("and.b32 b, b, 31; rem.s32 c, c, 33; fns.b32 d, a, b, c;", {"b32", "b32", "u32", "s32"},
              FORMULA(nth_set_bit(a, b % 32, c % 33)));

  // Which of the eight bytes goes to place i.
  const std::map<std::string, int (*)(int, int)> modes{{"", [](int c, int i) { return c >> 4 * i & 15; }},
                                                       {".f4e", [](int c, int i) { return (c & 3) + i; }},
                                                       {".b4e", [](int c, int i) { return ((c & 3) - i) & 7; }},
                                                       {".rc8", [](int c, int) { return c & 3; }},
                                                       {".ecl", [](int c, int i) { return std::max(c & 3, i); }},
                                                       {".ecr", [](int c, int i) { return std::min(c & 3, i); }},
                                                       {".rc16", [](int c, int i) { return 2 * (c & 1) + i % 2; }}};
  for (const auto& mode : modes) {
    table.whole("prmt.b32" + mode.first, three, FORMULA(sum(4, [=](int i) {
                  const int choice = mode.second(c, i);
                  return (field(b << 32 | a, choice % 8, 8, true) >> (choice < 8 ? 0 : 7) & 255) << 8 * i;
                })));
  }
}

void add_narrow_arithmetic(Table& table, const std::string& t) {
  const bool is_signed = t[0] == 's';
  const Names two(3, t), three(4, t), pairs(3, t[0] + std::string("16x2"));
  const auto product = [=](Whole a, Whole b) { return field(a, 0, 24, is_signed) * field(b, 0, 24, is_signed); };
  table.whole("mul24.lo." + t, two, FORMULA(product(a, b)));
  table.whole("mul24.hi." + t, two, FORMULA(product(a, b) >> 16));
  table.whole("mad24.hi." + t, three, FORMULA((product(a, b) >> 16) + c));
  table.whole("add." + pairs[0], pairs, FORMULA(a + b));
  table.whole("min." + pairs[0], pairs, FORMULA(std::min(a, b)));
  table.whole("max." + pairs[0], pairs, FORMULA(std::max(a, b)));
  const auto dot = [=](Whole a, Whole b, int count, int first) {
    return sum(count, [=](int i) { return field(a, i, 32 / count, is_signed) * field(b, first + i, 8, true); });
  };
  table.whole("dp4a." + t + ".s32", three, FORMULA(c + dot(a, b, 4, 0)));
  table.whole("dp2a.lo." + t + ".s32", three, FORMULA(c + dot(a, b, 2, 0)));
  table.whole("dp2a.hi." + t + ".s32", three, FORMULA(c + dot(a, b, 2, 2)));
  for (const int count : {2, 4}) {
    const int bits = 32 / count;
    const std::string text = concat("vabsdiff", count, '.', t, '.', t, '.', t);
    const auto gap = [=](Whole a, Whole b, int i) {
      return magnitude(field(a, i, bits, is_signed) - field(b, i, bits, is_signed));
    };
    table.whole(text, three, FORMULA(sum(count, [=](int i) { return gap(a, b, i) << i * bits; })));
    table.whole(text + ".add", three, FORMULA(c + sum(count, [=](int i) { return gap(a, b, i); })));
  }
}

void add_saturation_and_tests(Table& table) {
  const Type s32("s32");
  table.whole("add.sat.s32", Names(3, "s32"), FORMULA(clamped(a + b, s32)));
  table.whole("sub.sat.s32", Names(3, "s32"), FORMULA(clamped(a - b, s32)));
  table.whole("mad.hi.sat.s32", Names(4, "s32"), FORMULA(clamped((a * b >> 32) + c, s32)));
  table.whole("min.relu.s32", Names(3, "s32"), FORMULA(std::max<Whole>(std::min(a, b), 0)));
  table.whole("max.relu.s16x2", Names(3, "s16x2"), FORMULA(std::max<Whole>({a, b, 0})));
  const Names tested{"pred", "s32", "s32", "pred"};
  table.whole("setp.lt.and.s32", tested, FORMULA(a < b && c));
  table.whole("setp.lt.or.s32 p|d, a, b, !c;", tested, FORMULA(a >= b || !c));
  table.whole("set.le.xor.u32.s32", {"u32", "s32", "s32", "pred"}, FORMULA(-((a <= b) ^ c)));
  table.real("set.gt.f32.u64", {"f32", "u64", "u64"}, FORMULA(a > b));
  for (const std::string to : {"u8", "s8", "u16", "s16"}) {
    const Type type(to);
    const auto part = [=](Whole a) { return field(clamped(a, type), 0, type.bits, false); };
    table.whole("cvt.pack.sat." + to + (type.bits == 8 ? ".s32.b32" : ".s32"), Names(type.bits == 8 ? 4 : 3, "s32"),
                FORMULA((c << type.bits | part(a)) << type.bits | part(b)));
  }
}

void add_integer_conversions(Table& table) {
  const Names all{"u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64"};
  for (const std::string& to : all) {
    for (const std::string& from : all) {
      const Type type(to), source(from);
      // A wider register is filled as the result's type says.
      table.whole(concat("cvt.", to, '.', from), {type.bits < 32 ? "b32" : to, from}, FORMULA(type.whole(a)));
      if (type.least() > source.least() || type.greatest() < source.greatest())
        table.whole(concat("cvt.sat.", to, '.', from), {to, from}, FORMULA(clamped(a, type)));
    }
  }
}

}  // namespace

void add_integer_forms(Table& table) {
  for (const char* type : {"u16", "s16", "u32", "s32", "u64", "s64"}) add_arithmetic(table, type);
  for (const char* type : {"u32", "u64"}) add_carries(table, type);
  for (const char* type : {"pred", "b16", "b32", "b64"}) add_logic(table, type);
  for (const char* type : {"u32", "s32"}) add_narrow_arithmetic(table, type);
  add_bit_shuffles(table);
  add_saturation_and_tests(table);
  add_integer_conversions(table);
}

}  // namespace accy::instructions
