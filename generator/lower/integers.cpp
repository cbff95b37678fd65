// Integer arithmetic and logic.
#include "lower/comparison.hpp"

namespace accy::generator::lower {
namespace {

using enum Operation;

ptx::Type take_integer(Statement& s) {
  return s.take_type({"b16", "b32", "b64", "u16", "u32", "u64", "s16", "s32", "s64"});
}

// Of each half, if the type is a pair.
void binary(Statement& s, const auto& function) {
  const ptx::Type type = s.take_type();
  const Value a = s.read(1, type), b = s.read(2, type);
  const auto of = [&](uint32_t shift) {
    const auto part = [&](Value whole) { return extend(whole >> shift, type.bits, type.is_signed()); };
    return function(part(a), part(b), type.is_signed());
  };
  s.write(type.is_pair ? (of(0) & 0xffff) | of(16) << 16 : of(0));
}

Value saturate_to_s32(Value wide) {
  return narrow(min(max(wide, wide.like(INT32_MIN), true), wide.like(INT32_MAX), true));
}

// With the carry flag, as the opcode and the modifiers say.
Value add_with_carry(Statement& s, Value a, Value b, bool subtracts) {
  if (s.take("sat"))
    return saturate_to_s32(subtracts ? widen(a, true) - widen(b, true) : widen(a, true) + widen(b, true));
  const Value partial = subtracts ? a - b : a + b;
  const Value carry = s.opcode.ends_with('c') ? (a.is_wide() ? widen(s.scope.carry) : s.scope.carry) & 1 : a.like(0);
  const Value result = subtracts ? partial - carry : partial + carry;
  if (s.take("cc"))
    s.new_carry = subtracts ? less(a, b) | less(partial, carry) : less(partial, a) | less(result, carry);
  return result;
}

void lower_add(Statement& s) {
  if (s.source.text.ends_with("x2")) return binary(s, [](Value a, Value b, bool) { return a + b; });
  const ptx::Type type = take_integer(s);
  s.write(add_with_carry(s, s.read(1, type), s.read(2, type), s.opcode.starts_with("sub")));
}

void lower_multiply(Statement& s) {
  const ptx::Type type = take_integer(s);
  const bool is_signed = type.is_signed();
  const std::string_view part = s.take_one({"lo", "hi", "wide"});
  Value product;
  if (s.opcode.ends_with("24")) {
    const auto factor = [&](size_t index) { return widen(extend(s.read(index, type), 24, is_signed), is_signed); };
    product = narrow(factor(1) * factor(2) >> (part == "hi" ? 16 : 0));
  } else if (part == "lo") {
    product = s.read(1, type) * s.read(2, type);
  } else if (const Value a = s.read_extended(1, type), b = s.read_extended(2, type); type.bits == 16) {
    product = a * b >> (part == "hi" ? 16 : 0);
  } else {
    product = part == "wide" ? widen(a, is_signed) * widen(b, is_signed)
                             : sized(is_signed ? MultiplyHighS32 : MultiplyHighU32, {a, b});
  }
  if (s.opcode.starts_with("mul")) return s.write(product);
  s.write(add_with_carry(s, product, s.read(3, {type.kind, product.is_wide() ? 64U : 32U}), false));
}

void lower_extreme(Statement& s) {
  const bool clamps = s.take("relu");
  binary(s, [&](Value a, Value b, bool is_signed) {
    const Value extreme = s.opcode == "min" ? min(a, b, is_signed) : max(a, b, is_signed);
    return clamps ? max(extreme, a.like(0), true) : extreme;
  });
}

Value distance(Value a, Value b, bool is_signed) { return max(a, b, is_signed) - min(a, b, is_signed); }

// `count` may exceed the width.
Value low_bits(Value count) { return ~(UINT64_MAX << count); }

Value sign_extend(Value a, Value bits) {
  const Value spare = (a.is_wide() ? 64 : 32) - min(bits, bits.like(a.is_wide() ? 64 : 32));
  return shift_right(a << spare, spare, true);
}

// Counts and positions have 32 bits, whatever they apply to.
Value as_wide_as(Value other, Value count) { return other.is_wide() ? widen(count) : count; }

void lower_shift(Statement& s) {
  const ptx::Type type = take_integer(s);
  const Value a = s.opcode == "shl" ? s.read(1, type) : s.read_extended(1, type), count = as_wide_as(a, s.read(2));
  s.write(s.opcode == "shl" ? a << count : shift_right(a, count, type.is_signed()));
}

Value take_count(Statement& s, size_t index, bool clamps) {
  return clamps ? min(s.read(index), s.builder.word(32)) : s.read(index) & 31;
}
bool take_clamp(Statement& s) { return s.take_one({"clamp", "wrap"}) == "clamp"; }

void lower_funnel_shift(Statement& s) {
  s.take_type({"b32"});
  const Value count = take_count(s, 3, take_clamp(s)), low = s.read(1), high = s.read(2);
  s.write(s.take_one({"l", "r"}) == "l" ? high << count | low >> (32 - count) : low >> count | high << (32 - count));
}

Value leading_zeros(Value a) {
  if (!a.is_wide()) return compute(LeadingZeros, {a});
  const Value high = narrow(a >> 32);
  return select(equal(high, 0), leading_zeros(narrow(a)) + 32, leading_zeros(high));
}

void lower_find_top_bit(Statement& s) {
  const ptx::Type type = take_integer(s);
  const Value a = s.read(1, type);
  const Value zeros = leading_zeros(type.is_signed() ? a ^ shift_right(a, a.like(63), true) : a);
  s.write(s.take("shiftamt") ? select(equal(zeros, type.bits), zeros.like(UINT32_MAX), zeros)
                             : (type.bits - 1) - zeros);
}

void lower_extract_field(Statement& s) {
  const ptx::Type type = take_integer(s);
  const Value a = s.read(1, type), length = as_wide_as(a, s.read(3) & 0xff);
  const Value shifted = shift_right(a, as_wide_as(a, s.read(2) & 0xff), type.is_signed());
  s.write(type.is_signed() ? sign_extend(shifted, length) : shifted & low_bits(length));
}

void lower_insert_field(Statement& s) {
  const ptx::Type type = take_integer(s);
  const Value field = s.read(1, type), position = as_wide_as(field, s.read(3) & 0xff);
  const Value mask = low_bits(as_wide_as(field, s.read(4) & 0xff)) << position;
  s.write((field << position & mask) | (s.read(2, type) & ~mask));
}

// The sum of products of bytes, or of halves and bytes.
void lower_dot_product(Statement& s) {
  const uint32_t count = s.opcode == "dp4a" ? 4 : 2, first = count == 2 && s.take_one({"lo", "hi"}) == "hi" ? 2 : 0;
  const bool a_is_signed = take_integer(s).is_signed(), b_is_signed = take_integer(s).is_signed();
  Value sum = s.read(3);
  for (uint32_t i = 0; i < count; ++i)
    sum = sum + extend(s.read(1) >> i * 32 / count, 32 / count, a_is_signed) *
                    extend(s.read(2) >> (first + i) * 8, 8, b_is_signed);
  s.write(sum);
}

// The form of vabsdiff4 and vabsdiff2 that the __v* intrinsics use.
void lower_packed_distance(Statement& s) {
  const uint32_t bits = s.opcode.ends_with('4') ? 8 : 16;
  const bool result_is_signed = take_integer(s).is_signed();
  const bool a_is_signed = take_integer(s).is_signed(), b_is_signed = take_integer(s).is_signed();
  const bool sums = s.take("add"), saturates = s.take("sat");
  const uint32_t mask = (1U << bits) - 1;
  Value result = sums ? s.read(3) : s.builder.word(0);
  for (uint32_t shift = 0; shift < 32; shift += bits) {
    Value part =
        distance(extend(s.read(1) >> shift, bits, a_is_signed), extend(s.read(2) >> shift, bits, b_is_signed), true);
    if (saturates) part = min(part, part.like(result_is_signed ? mask / 2 : mask));
    result = result + (sums ? part : (part & mask) << shift);
  }
  s.write(result);
}

// Bit i of the table is the result for the inputs that spell i in binary.
Value look_up(uint32_t table, std::span<const Value> inputs) {
  const uint32_t half = 1U << inputs.size() >> 1, mask = (1U << half) - 1;
  if (table == 0 || table == (mask << half | mask)) return inputs[0].like(table == 0 ? 0 : UINT32_MAX);
  if (inputs.size() == 1) return table == 2 ? inputs[0] : ~inputs[0];
  const Value if_clear = look_up(table & mask, inputs.subspan(1));
  return if_clear ^ (inputs[0] & look_up((table ^ table >> half) & mask, inputs.subspan(1)));
}

void lower_permute(Statement& s) {
  // The selectors of each mode, for the four values of the operand's low bits.
  static const std::map<std::string_view, uint64_t> kModes{
      {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670}, {"rc8", 0x3333'2222'1111'0000},
      {"ecl", 0x3333'3222'3211'3210}, {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010}};
  s.take_type({"b32"});
  const std::string_view mode = s.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  const Value selector = mode.empty() ? s.read(3) : narrow(kModes.at(mode) >> widen((s.read(3) & 3) * 16));
  s.write(compute(PermuteBytes, {s.read(1), s.read(2), selector}));
}

void lower_logic(Statement& s) {
  const ptx::Type type = s.take_type({"pred", "b16", "b32", "b64"});
  s.write(s.opcode == "not" ? ~s.read(1, type) : combine(s.opcode, s.read(1, type), s.read(2, type)));
}

Value compare_integers(Statement& s, ptx::Type type) {
  const std::string_view relation = s.take_one({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"});
  const Value a = s.read_extended(1, type), b = s.read_extended(2, type);
  if (relation == "eq") return equal(a, b);
  if (relation == "ne") return ~equal(a, b);
  if (relation == "lt" || relation == "lo") return less(a, b, type.is_signed());
  if (relation == "gt" || relation == "hi") return less(b, a, type.is_signed());
  return relation == "le" || relation == "ls" ? ~less(b, a, type.is_signed()) : ~less(a, b, type.is_signed());
}

}  // namespace

const Handlers kIntegerHandlers{
    {"add", lower_add},
    {"addc", lower_add},
    {"sub", lower_add},
    {"subc", lower_add},
    {"mul", lower_multiply},
    {"mul24", lower_multiply},
    {"mad", lower_multiply},
    {"mad24", lower_multiply},
    {"madc", lower_multiply},
    {"div", [](Statement& s) { binary(s, divide); }},
    {"rem", [](Statement& s) { binary(s, remainder); }},
    {"min", lower_extreme},
    {"max", lower_extreme},
    {"neg", [](Statement& s) { s.write(0 - s.read(1, take_integer(s))); }},
    {"abs",
     [](Statement& s) {
       const Value a = s.read_extended(1, take_integer(s));
       s.write(max(a, 0 - a, true));
     }},
    {"sad",
     [](Statement& s) {
       const ptx::Type type = take_integer(s);
       s.write(s.read(3, type) + distance(s.read_extended(1, type), s.read_extended(2, type), type.is_signed()));
     }},
    {"dp4a", lower_dot_product},
    {"dp2a", lower_dot_product},
    {"vabsdiff4", lower_packed_distance},
    {"vabsdiff2", lower_packed_distance},
    {"and", lower_logic},
    {"or", lower_logic},
    {"xor", lower_logic},
    {"not", lower_logic},
    {"cnot", [](Statement& s) { s.write(equal(s.read_extended(1, take_integer(s)), 0) & 1); }},
    {"lop3",
     [](Statement& s) {
       s.take_type({"b32"});
       s.require(s.read(4).constant().has_value());
       s.write(look_up(*s.read(4).constant() & 0xff, std::array{s.read(1), s.read(2), s.read(3)}));
     }},
    {"shl", lower_shift},
    {"shr", lower_shift},
    {"shf", lower_funnel_shift},
    {"popc",
     [](Statement& s) {
       const Value a = s.read(1, take_integer(s)), low = compute(CountOnes, {narrow(a)});
       s.write(a.is_wide() ? low + compute(CountOnes, {narrow(a >> 32)}) : low);
     }},
    {"clz", [](Statement& s) { s.write(leading_zeros(s.read(1, take_integer(s)))); }},
    {"brev",
     [](Statement& s) {
       const Value a = s.read(1, take_integer(s)), low = compute(ReverseBits, {narrow(a)});
       s.write(a.is_wide() ? widen(low) << 32 | widen(compute(ReverseBits, {narrow(a >> 32)})) : low);
     }},
    {"bfind", lower_find_top_bit},
    {"bfe", lower_extract_field},
    {"bfi", lower_insert_field},
    {"fns",
     [](Statement& s) {
       s.take_type({"b32"});
       s.write(compute(NthSetBit, {s.read(1), s.read(2), s.read(3)}));
     }},
    {"bmsk",
     [](Statement& s) {
       s.take_type({"b32"});
       const bool clamps = take_clamp(s);
       s.write(low_bits(take_count(s, 2, clamps)) << take_count(s, 1, clamps));
     }},
    {"szext",
     [](Statement& s) {
       const Value bits = take_count(s, 2, take_clamp(s));
       s.write(s.take_type({"u32", "s32"}).is_signed() ? sign_extend(s.read(1), bits) : s.read(1) & low_bits(bits));
     }},
    {"prmt", lower_permute},
    {"setp", [](Statement& s) { write_predicates(s, compare_integers(s, take_integer(s))); }},
    {"set",
     [](Statement& s) {
       const ptx::Type result = s.take_type();
       s.write(truth_as(result, with_last_operand(s)(compare_integers(s, take_integer(s)))));
     }},
};

}  // namespace accy::generator::lower
