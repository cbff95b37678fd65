// Atomic updates, and what the lanes of a warp compute together.
#include <algorithm>

#include "instructions.hpp"

namespace accy::instructions {
namespace {

// The word in memory starts as `a`, and the result is what it then holds.
std::string update(const std::string& space, const std::string& operation, const std::string& type) {
  const std::string word = ".b" + std::to_string(Type(type).total_bits()), at = '[' + space + ']';
  return "st." + space + word + ' ' + at + ", a; atom." + space + '.' + operation + '.' + type + " t, " + at +
         (operation == "cas" ? ", b, c; ld." : ", b; ld.") + space + word + " d, " + at + ';';
}

void add_atomics(Table& table, const std::string& space) {
  const auto whole = [&](const std::string& operation, const Names& types, const auto& formula) {
    for (const std::string& t : types) table.whole(update(space, operation, t), Names(4, t), formula);
  };
  whole("add", {"u32", "u64"}, FORMULA(a + b));
  whole("min", {"u32", "s32", "u64", "s64"}, FORMULA(std::min(a, b)));
  whole("max", {"u32", "s32", "u64", "s64"}, FORMULA(std::max(a, b)));
  whole("inc", {"u32"}, FORMULA(a >= b ? 0 : a + 1));
  whole("dec", {"u32"}, FORMULA(a == 0 || a > b ? b : a - 1));
  whole("and", {"b32", "b64"}, FORMULA(a & b));
  whole("or", {"b32", "b64"}, FORMULA(a | b));
  whole("xor", {"b32", "b64"}, FORMULA(a ^ b));
  whole("exch", {"b32", "b64"}, FORMULA(b));
  whole("cas", {"b16", "b32", "b64"}, FORMULA(a == b ? c : a));
  for (const std::string t : {"f16", "f16x2", "bf16", "bf16x2"})
    table.real(update(space, "add.noftz", t), {t, t, t}, FORMULA(a + b));
  table.real(update(space, "add", "f64"), Names(3, "f64"), FORMULA(a + b));
  // It flushes subnormals in global memory alone.
  table.real(space == "global" ? "add.ftz.f32" : "add.f32", Names(3, "f32"), FORMULA(a + b)).text =
      update(space, "add", "f32");
  table.whole("st." + space + ".b64 [" + space + "], a; atom." + space + ".add.u64 d, [" + space + "], b;",
              Names(3, "u64"), FORMULA(a));
}

// The lane that a shuffle reads, or -1 if that lies outside the segment.
int source_lane(const std::string& mode, int lane, int b, int c) {
  const int segment = c >> 8 & 31, first = lane & segment, bound = first | (c & 31 & ~segment);
  if (mode == "up") return lane - b >= bound ? lane - b : -1;
  const int source = mode == "down" ? lane + b : mode == "bfly" ? lane ^ b : first | (b & ~segment);
  return source <= bound ? source : -1;
}

void add_shuffles(Table& table, const std::string& mode) {
  const auto source = [=](const Operands* warp, uint32_t lane) {
    return source_lane(mode, lane, warp[lane][1] & 31, warp[lane][2] & 0xffff);
  };
  table.add("shfl.sync." + mode + ".b32 d, a, b, c, -1;", Names(4, "b32"), [=](const Operands* warp, uint32_t lane) {
    return warp[source(warp, lane) < 0 ? lane : source(warp, lane)][0];
  });
  table.add("shfl.sync." + mode + ".b32 a|d, a, b, c, -1;", {"pred", "b32", "b32", "b32"},
            [=](const Operands* warp, uint32_t lane) { return source(warp, lane) >= 0; });
  // Constant operands take other paths.
  for (const int c : {0x001f, 0x1800, 0x181f}) {
    table.add("shfl.sync." + mode + ".b32 d, a, 3, " + std::to_string(c) + ", -1;", {"b32", "b32"},
              [=](const Operands* warp, uint32_t lane) {
                const int from = source_lane(mode, lane, 3, c);
                return warp[from < 0 ? lane : from][0];
              });
  }
}

// Among all lanes, or in groups of neighbours. `e` holds the lane's group.
void add_collectives(Table& table, uint32_t group) {
  const std::string members =
      group == 32 ? "mov.b32 e, -1; " : "mov.b32 e, %laneid; and.b32 e, e, 28; shl.b32 e, 15, e; ";
  // The formula gets the total so far, one member's operand, the lane's own, and that member's bit.
  const auto fold = [&](const std::string& text, const std::string& result, const std::string& operand, Whole start,
                        const std::function<Whole(Whole, Whole, Whole, Whole)>& formula) {
    table.add(members + text, {result, operand, "b32", "b32", "b32"},
              [=, type = Type(operand)](const Operands* warp, uint32_t lane) {
                Whole total = start;
                for (uint32_t other = lane / group * group; other / group == lane / group; ++other)
                  total = formula(total, type.whole(warp[other][0]), type.whole(warp[lane][0]), Whole{1} << other);
                return static_cast<uint64_t>(total);
              });
  };
  fold("vote.sync.ballot.b32 d, !a, e;", "b32", "pred", 0, FORMULA(b ? a : a | e));
  fold("vote.sync.any.pred d, a, e;", "pred", "pred", 0, FORMULA(a | b));
  fold("vote.sync.all.pred d, a, e;", "pred", "pred", 1, FORMULA(a & b));
  fold("vote.sync.uni.pred d, a, e;", "pred", "pred", 1, FORMULA(a && b == c));
  fold("match.any.sync.b32 d, a, e;", "b32", "b32", 0, FORMULA(b == c ? a | e : a));
  fold("match.any.sync.b64 d, a, e;", "b32", "b64", 0, FORMULA(b == c ? a | e : a));
  fold("match.all.sync.b64 b|d, a, e;", "pred", "b64", 1, FORMULA(a && b == c));
  fold("redux.sync.add.s32 d, a, e;", "s32", "s32", 0, FORMULA(a + b));
  fold("redux.sync.and.b32 d, a, e;", "b32", "b32", -1, FORMULA(a & b));
  fold("redux.sync.or.b32 d, a, e;", "b32", "b32", 0, FORMULA(a | b));
  fold("redux.sync.xor.b32 d, a, e;", "b32", "b32", 0, FORMULA(a ^ b));
  for (const std::string t : {"u32", "s32"}) {
    fold("redux.sync.min." + t + " d, a, e;", t, t, INT64_MAX, FORMULA(std::min(a, b)));
    fold("redux.sync.max." + t + " d, a, e;", t, t, INT64_MIN, FORMULA(std::max(a, b)));
  }
}

}  // namespace

void add_warp_and_atomic_forms(Table& table) {
  for (const char* space : {"global", "shared"}) add_atomics(table, space);
  for (const char* mode : {"up", "down", "bfly", "idx"}) add_shuffles(table, mode);
  for (const uint32_t group : {32, 4}) add_collectives(table, group);
}

}  // namespace accy::instructions
