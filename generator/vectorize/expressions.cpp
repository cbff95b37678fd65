#include "vectorize/expressions.hpp"

#include <algorithm>
#include <bit>

#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator::vectorize {
namespace {

using enum Operation;

const char* name_of(Type type) {
  constexpr const char* kNames[] = {"u32", "u32", "f32", "u64", "f64"};
  return kNames[static_cast<int>(type)];
}

const char* bits_name(Type type) { return is_wide(type) ? "u64" : "u32"; }
bool is_division(const Instruction& it) {
  return it.is(DivideU32) || it.is(DivideS32) || it.is(DivideU64) || it.is(DivideS64);
}
std::string literal(int64_t number) { return concat("s64(0x", hex(number), ')'); }

}  // namespace

Expressions::Expressions(const Shapes& shapes, std::set<std::string> saved)
    : shapes_(shapes), saved_(std::move(saved)) {}

std::string Expressions::use(const std::string& name, const std::string& type, bool writes) {
  const auto [found, is_new] = indices_.try_emplace(name, variables.size());
  if (is_new) variables.push_back({name, type});
  if (writes || !stretch->writes.contains(found->second))
    (writes ? stretch->writes : stretch->reads).insert(found->second);
  return saved_.contains(name) ? "own->" + name : name;
}

std::string Expressions::read(const std::string& name, const std::string& type) { return use(name, type, false); }
std::string Expressions::write(const std::string& name, const std::string& type) { return use(name, type, true); }
std::string Expressions::lanes_type(const std::string& element) const { return concat("Lanes<", element, ", W>"); }

std::vector<std::pair<std::string, std::string>> Expressions::parts(Register value) const {
  const std::string name = concat('v', value);
  switch (shape(value).kind) {
    case Shape::Uniform: return {{name, name_of(type(value))}};
    case Shape::Affine: return {{name, bits_name(type(value))}};
    case Shape::Mask: return {{name, "Mask"}};
    case Shape::Widened: return {{name, "u64"}, {name + "_index", "u32"}};
    case Shape::Indexed: return {{name, "u64"}, {name + "_index", lanes_type("u32")}};
    default: return {{name, lanes_type(name_of(type(value)))}};
  }
}

std::string Expressions::part(Register value, size_t index) {
  const auto [name, type] = parts(index == 1 && index_owner_.contains(value) ? index_owner_.at(value) : value)[index];
  return levels_.contains(value) && index == 0 ? name : read(name, type);
}

// Of a uniform value, or of lane 0 of an affine one, or the base of an indexed one.
std::string Expressions::number(Register value) {
  const Type own = type(value);
  if (const auto constant = shapes_.ssa.function.registers[value].constant)
    return concat("as<", name_of(own), ">(", bits_name(own), "{0x", hex(*constant), "})");
  // The compiler can then fold all that follows from the lanes' numbers.
  if (shape(value).is_scalar() && shape(value).low_zeros >= (is_wide(own) ? 64 : 32))
    return concat(bits_name(own), "{0}");
  return part(value, 0);
}

std::string Expressions::lanes(Register value) {
  const Shape& own = shape(value);
  switch (own.kind) {
    case Shape::Uniform: return concat("broadcast<W>(", number(value), ')');
    case Shape::Affine: return concat("ramp<W>(", number(value), ", ", literal(*own.stride), ')');
    case Shape::Mask: return concat("expand<", bits_name(type(value)), ", W>(", number(value), ')');
    case Shape::Widened:
      return concat("spread(", number(value), ", ", literal(own.scale), ", ramp<W>(", part(value, 1), ", ",
                    literal(*own.stride), "))");
    case Shape::Indexed: return concat("spread(", number(value), ", ", literal(own.scale), ", ", part(value, 1), ')');
    default: return part(value, 0);
  }
}

std::string Expressions::bits(Register value) {
  return concat("as_lanes<", bits_name(type(value)), ">(", lanes(value), ')');
}

std::string Expressions::mask(Register predicate) {
  const Shape::Kind kind = shape(predicate).kind;
  return kind == Shape::Uniform || kind == Shape::Mask ? number(predicate) : concat("mask_of(", lanes(predicate), ')');
}

std::string Expressions::members(Register named, const std::string& active) {
  return shape(named).kind == Shape::Uniform ? number(named) : concat("all_members(", active, ", ", bits(named), ')');
}

// The expression may have any type of the right width.
void Expressions::define(Register result, const std::string& expression) {
  const auto [name, own_type] = parts(result)[0];
  const std::string value = shape(result).kind == Shape::Varying
                                ? concat("as_lanes<", name_of(type(result)), ">(", expression, ')')
                                : concat("as<", own_type, ">(", expression, ')');
  if (level_ == Gang) {
    stretch->text += concat(write(name, own_type), " = ", value, ";\n");
  } else {
    levels_[result] = level_;
    (level_ == Launch ? per_launch : per_block) += concat("const ", own_type, ' ', name, " = ", value, ";\n");
  }
}

void Expressions::pass_to_phi(Register phi, Register input, const std::string& blend_mask) {
  const auto targets = parts(phi);
  for (size_t i = 0; i < targets.size(); ++i) {
    const auto& [name, own_type] = targets[i];
    std::string value = shape(phi).kind == Shape::Varying
                            ? concat("as_lanes<", name_of(type(phi)), ">(", lanes(input), ')')
                        : i == 0 ? concat("as<", own_type, ">(", number(input), ')')
                                 : part(input, i);
    const std::string incoming = name + "_in";
    if (!blend_mask.empty()) value = concat("blend(", blend_mask, ", ", value, ", ", read(incoming, own_type), ')');
    stretch->text += concat(write(incoming, own_type), " = ", value, ";\n");
  }
}

void Expressions::clear_phi(Register phi) {
  for (const auto& [name, own_type] : parts(phi)) stretch->text += concat(write(name + "_in", own_type), " = {};\n");
}

void Expressions::take_phi(Register phi) {
  for (const auto& [name, own_type] : parts(phi)) {
    const std::string value = read(name + "_in", own_type);
    stretch->text += concat(write(name, own_type), " = ", value, ";\n");
  }
}

std::string Expressions::fail(const char* function, const Instruction& it, const std::string& active,
                              const std::string& more) {
  return concat("return ", function, "(worker, sweep.block, ", read("thread", "u32"), " + __builtin_ctz(", active,
                "), ", it.place, more, ");\n");
}

std::string Expressions::special(const Instruction& it) {
  const Special which{it.detail};
  const int axis = it.detail % 3;
  if (which <= Special::ThreadZ) return read(concat("thread_", "xyz"[axis]), "u32");
  if (which == Special::Thread) return read("thread", "u32");
  if (which == Special::Clock) return "read_clock()";
  if (which == Special::Stack || which == Special::Frame)
    return concat("stacks + u64{", shapes_.ssa.function.frame_bytes, "} * ", read("thread", "u32"));
  level_ = which >= Special::BlockX && which <= Special::BlockZ ? Block : Launch;
  if (level_ == Block) return concat("sweep.block_index.at[", axis, ']');
  if (which <= Special::BlockSizeZ) return concat("worker.call->block[", axis, ']');
  if (which <= Special::GridSizeZ) return concat("worker.call->grid[", axis, ']');
  switch (which) {
    case Special::DynamicSharedBytes: return "worker.call->shared_bytes";
    case Special::StackBytes: return concat("u32{", shapes_.ssa.function.frame_bytes, '}');
    case Special::SharedMemory: return "shared";
    case Special::Parameters: return "parameters";
    default: return concat("reinterpret_cast<u64>(variable_", it.offset, ')');
  }
}

// Of a comparison of the lanes' numbers with one number.
std::string Expressions::lane_mask(const Instruction& it) {
  const bool is_reversed = shape(it.operands[0]).kind == Shape::Uniform;
  const Type own = type(it.operands[0]);
  const auto operand = [&](size_t index) {
    return concat("as<", bits_name(own), ">(", number(it.operands[index]), ')');
  };
  const std::string operands = concat('(', operand(is_reversed ? 1 : 0), ", ", operand(is_reversed ? 0 : 1), ')');
  if (it.is(Equal32) || it.is(Equal64)) return "lanes_equal<W>" + operands;
  const std::string compared = concat(it.is(LessS32) || it.is(LessS64) ? 's' : 'u', is_wide(own) ? 64 : 32);
  const bool is_aligned = shape(it.operands[is_reversed ? 1 : 0]).low_zeros >=
                          static_cast<uint32_t>(std::countr_zero(shapes_.ssa.geometry.lanes));
  return concat(is_reversed ? "~" : "", "lanes_below<", compared, ", ", is_reversed, ", ", is_aligned, ", W>",
                operands);
}

void Expressions::add_operation(const Instruction& it) {
  const Register result = it.results[0], first = it.operands[0];
  const Shape::Kind kind = shape(result).kind;
  const bool resizes = it.is(Narrow) || it.is(WidenU) || it.is(WidenS);
  if (kind == Shape::Mask && resizes) return define(result, number(first));
  if (kind == Shape::Mask && !it.is(And32) && !it.is(Or32) && !it.is(Xor32) && !it.is(Move32) && !it.is(Move64))
    return define(result, lane_mask(it));
  if (it.is(Narrow) && shape(first).has_index()) {
    const std::string base = concat("u32(", number(first), ')'),
                      scale = concat("u32(", literal(shape(first).scale), ')');
    return define(result, kind == Shape::Varying ? concat("spread_low(", base, ", ", scale, ", ", part(first, 1), ')')
                                                 : concat(base, " + ", scale, " * ", part(first, 1)));
  }
  if (shape(result).has_index() && resizes) {
    // An index is signed, so an unsigned one counts from the middle.
    const std::string bias = it.is(WidenU) ? "0x80000000U" : "0U";
    const auto [name, index_type] = parts(result)[1];
    const std::string index = kind == Shape::Widened ? concat(number(first), " ^ ", bias)
                                                     : concat("on_lanes<operation::Xor32, u32>(", lanes(first),
                                                              ", broadcast<W>(", bias, "))");
    stretch->text += concat(write(name, index_type), " = ", index, ";\n");
    level_ = Launch;
    return define(result, concat("u64{", bias, '}'));
  }

  if (kind == Shape::Varying && is_division(it) && shape(result).stride == 0) {
    return define(result, concat("divide_lanes<operation::", info(it.operation).name, ">(", bits(first), ", ",
                                 literal(*shape(first).lane_step()), ", ", bits(it.operands[1]), ')'));
  }

  std::vector<std::string> operands;
  level_ = kind == Shape::Varying ? Gang : Launch;
  for (const Register operand : it.operands) {
    operands.push_back(kind == Shape::Varying ? lanes(operand) : number(operand));
    if (shape(result).has_index() && shape(operand).has_index())
      index_owner_[result] = index_owner_.contains(operand) ? index_owner_.at(operand) : operand;
    if (!shapes_.ssa.function.registers[operand].constant)
      level_ = std::max(level_, levels_.contains(operand) ? levels_.at(operand) : Gang);
  }
  const char* held = kind == Shape::Mask ? "u32" : name_of(type(result));
  define(result, kind == Shape::Mask && it.is(Move64)
                     ? operands[0]
                     : concat(kind == Shape::Varying ? "on_lanes" : "on_numbers",
                              "<operation::", info(it.operation).name, ", ", held, ">(", join(operands, ", "), ')'));
}

// As one of the forms of gang_memory.hpp.
std::string Expressions::address(const Instruction& it) {
  const Register base = it.operands[0];
  const Shape& own = shape(base);
  const bool is_offset = it.space == Space::Shared || it.space == Space::Parameter;
  const std::string start = concat(it.space == Space::Shared      ? "shared + "
                                   : it.space == Space::Parameter ? "parameters + "
                                                                  : "",
                                   literal(it.offset));
  const char* guess = !own.stride ? "Guess::None" : own.stride == 0 ? "Guess::Same" : "Guess::Linear";
  if (own.is_scalar())
    return concat("Linear<", literal(*own.stride), ">{", start, " + ", is_offset ? "as<s32>(" : "as<u64>(",
                  number(base), ")}");
  if (own.kind == Shape::Widened)
    return concat("Widened<", literal(own.scale), ", ", literal(*own.stride), ">{", start, " + ", number(base), ", ",
                  part(base, 1), '}');
  if (own.kind == Shape::Indexed)
    return concat("Indexed<", literal(own.scale), ", ", guess, ", W>{", start, " + ", number(base), ", ", part(base, 1),
                  '}');
  return is_offset ? concat("Indexed<1, ", guess, ", W>{", start, ", ", bits(base), '}')
                   : concat("Scattered<", guess, ", W>{", bits(base), ", u64(", start, ")}");
}

void Expressions::add_load(const Instruction& it, const std::string& active) {
  const std::string word = concat('u', 8 * it.width);
  if (shape(it.operands[0]).kind == Shape::Uniform) {
    if (it.space == Space::Parameter) level_ = Launch;
    for (size_t i = 0; i < it.results.size(); ++i)
      define(it.results[i], concat("reinterpret_cast<const ", word, "*>(", address(it), ".first)[", i, "] + 0U"));
    return;
  }
  stretch->text += concat("{ const auto words = load<", word, ", ", it.results.size(), ", W, ",
                          it.space == Space::Shared, ">(", address(it), ", ", active, ");\n");
  for (size_t i = 0; i < it.results.size(); ++i) define(it.results[i], concat("words.values[", i, ']'));
  stretch->text += "}\n";
}

void Expressions::add_store(const Instruction& it, const std::string& active) {
  const std::string word = concat('u', 8 * it.width);
  std::vector<std::string> values;
  for (size_t i = 1; i < it.operands.size(); ++i) {
    const Register value = it.operands[i];
    if (shape(it.operands[0]).kind != Shape::Uniform) {
      values.push_back(bits(value));
      continue;
    }
    // Any one lane's value may be the one that stays.
    const std::string one = shape(value).kind == Shape::Uniform
                                ? number(value)
                                : concat("lane_of(", lanes(value), ", __builtin_ctz(", active, "))");
    stretch->text +=
        concat("reinterpret_cast<", word, "*>(", address(it), ".first)[", i - 1, "] = bits_of(", one, ");\n");
  }
  if (values.empty()) return;
  stretch->text += concat("store<", word, ", ", values.size(), ", W, ", it.space == Space::Shared, ">(", address(it),
                          ", ", active, ", {", join(values, ", "), "});\n");
}

void Expressions::add_atomic(const Instruction& it, const std::string& active) {
  const Register result = it.results[0], b = it.operands[1], c = it.operands[2];
  const std::string update = concat("update::", lower::name_of(Update{it.detail}));
  const bool is_shared = it.space == Space::Shared;
  if (shapes_.ssa.geometry.lanes == 1) {
    return define(result, concat("update_word<", update, ", ", update, "::Word>(", address(it), ".first, ", is_shared,
                                 ", bits_of(", number(b), "), bits_of(", number(c), ")) + 0U"));
  }
  const std::string call = concat('<', update, ", ", is_shared, ", W>(", address(it), ", ", active, ", ");
  const bool is_plain = !shapes_.ssa.is_used[result] && shape(b).kind == Shape::Uniform &&
                        shapes_.ssa.function.registers[c].constant == 0;
  if (is_plain && shape(it.operands[0]).kind != Shape::Uniform) {
    stretch->text += concat("update_all", call, "bits_of(", number(b), "));\n");
  } else {
    define(result, concat("update_lanes", call, bits(b), ", ", bits(c), ')'));
  }
}

void Expressions::add_collective(const Instruction& it, const std::string& active) {
  const Register result = it.results[0], members = it.operands[0], value = it.operands[1];
  const bool is_uniform = shape(result).kind == Shape::Uniform;
  if (it.is(Effect::Ballot)) {
    const std::string votes = concat("Mask(", mask(value), " & ", active, ')');
    return define(result, is_uniform ? concat(votes, " & ", number(members))
                                     : concat("on_lanes<operation::And32, u32>(broadcast<W>(", votes, "), ",
                                              lanes(members), ')'));
  }
  if (it.is(Effect::Shuffle)) {
    if (!is_uniform) return define(result, concat("shuffle_lanes(", bits(value), ", ", bits(it.operands[2]), ')'));
    return define(result, shape(value).kind == Shape::Uniform
                              ? number(value)
                              : concat("lane_of(", lanes(value), ", ", number(it.operands[2]), ')'));
  }
  const std::string function =
      it.is(Effect::Match) ? "match_lanes" : concat("reduce_lanes<update::", lower::name_of(Update{it.detail}), '>');
  const std::string all = concat(function, '(', active, ", ", bits(members), ", ", bits(value), ')');
  define(result, is_uniform ? concat("lane_of(", all, ", __builtin_ctz(", active, "))") : all);
}

void Expressions::add_instruction(const Instruction& it, const std::string& active) {
  const auto of_lane = [&](Register value, const std::string& lane) {
    return shape(value).kind == Shape::Uniform ? number(value) : concat("lane_of(", lanes(value), ", ", lane, ')');
  };
  // The compiler must neither drop nor move a strong access, though the lanes of a warp may count on its order.
  const char* compiler_fence = it.is_strong() && !it.is(Effect::Atomic) && it.space != Space::Shared
                                   ? "asm volatile(\"\" ::: \"memory\");\n"
                                   : "";
  stretch->text += compiler_fence;
  if (!it.effect) add_operation(it);
  switch (it.effect.value_or(Effect::kCount)) {
    case Effect::Special: define(it.results[0], special(it)); break;
    case Effect::Load: add_load(it, active); break;
    case Effect::Store: add_store(it, active); break;
    case Effect::Atomic: add_atomic(it, active); break;
    case Effect::Fence: stretch->text += it.detail != 0 ? "__atomic_thread_fence(__ATOMIC_SEQ_CST);\n" : ""; break;
    case Effect::ActiveMask: define(it.results[0], active); break;
    case Effect::Shuffle:
    case Effect::Ballot:
    case Effect::Match:
    case Effect::Reduce: add_collective(it, active); break;
    case Effect::Print:
      stretch->text += concat("for_each_lane(", active, ", [&](u32 lane) { print(", of_lane(it.operands[0], "lane"),
                              ", ", of_lane(it.operands[1], "lane"), "); });\n");
      break;
    case Effect::AssertFailed:
      stretch->text +=
          fail("fail_assert", it, active, ", " + of_lane(it.operands[0], concat("__builtin_ctz(", active, ')')));
      break;
    case Effect::Trap: stretch->text += fail("fail_trap", it, active); break;
    default: break;  // lockstep needs no __syncwarp, and one launch ends before the next starts
  }
  stretch->text += compiler_fence;
  level_ = Gang;
}

}  // namespace accy::generator::vectorize
