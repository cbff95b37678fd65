// The shape of each instruction's result. Where that is uniform or affine, its number is what the operation gives on
// the operands' numbers.
#include <algorithm>
#include <bit>

#include "vectorize/shapes.hpp"

namespace accy::generator::vectorize {
namespace {

using enum Operation;
using Step = std::optional<int64_t>;

class Rules {
 public:
  Rules(const Instruction& instruction, const Shapes& shapes)
      : it_(instruction), shapes_(shapes), lanes_(shapes.ssa.geometry.lanes), lane_bits_(std::countr_zero(lanes_)) {}

  Shape of_effect() const {
    if (it_.is(Effect::Special)) return of_special(Special{it_.detail});
    const bool is_uniform =
        lanes_ == 1 || it_.is(Effect::ActiveMask) || it_.is(Effect::Barrier) ||
        ((it_.is(Effect::Load) || it_.is(Effect::Ballot) || it_.is(Effect::Reduce)) &&
         operand(0).kind == Shape::Uniform) ||
        (it_.is(Effect::Shuffle) && (operand(1).kind == Shape::Uniform || operand(2).kind == Shape::Uniform));
    if (is_uniform) return {Shape::Uniform, 0};
    return {Shape::Varying, it_.is(Effect::Load) && operand(0).lane_step() == 0 ? Step(0) : std::nullopt};
  }

  Shape of_operation() const {
    const auto is_uniform = [&](Register each) { return shapes_.of[each].kind == Shape::Uniform; };
    if (std::ranges::all_of(it_.operands, is_uniform)) return affine(0);
    if (is(Move32)) return operand(0);
    if (is(Add32) || is(Subtract32)) return of_sum();
    if (is(Multiply32) && constant(1)) return scaled(static_cast<int64_t>(*constant(1)));
    if (is(ShiftLeft32) && constant(1).value_or(64) < width()) return scaled(int64_t{1} << *constant(1));
    if (is(LessU32) || is(LessS32) || is(Equal32)) return of_comparison();
    if (it_.is(Narrow) || it_.is(WidenU) || it_.is(WidenS)) return of_resize();
    if (is(And32) || is(Or32) || is(Xor32)) return of_logic();
    const Shape& a = operand(0);
    if ((is(ShiftRightU32) || is(ShiftRightS32)) && is_compact(a) && constant(1)) {
      if (*constant(1) >= top_of_lanes(a)) return affine(0);
      if (*constant(1) <= bottom_of_lanes(a)) return affine(*a.stride >> *constant(1));
    }
    if (is(DivideU32) && is_compact(a) && is_multiple_of_lanes(1, a)) return affine(0);
    if (is(Select32) && a.kind == Shape::Uniform && operand(1).kind == Shape::Affine &&
        operand(2).kind == Shape::Affine && operand(1).stride == operand(2).stride) {
      return affine(operand(1).stride);
    }
    return varying();
  }

 private:
  bool is(Operation narrow) const { return it_.is(narrow) || it_.is(Operation(static_cast<int>(narrow) + 1)); }
  const RegisterInfo& about(Register each) const { return shapes_.ssa.function.registers[each]; }
  const Shape& operand(size_t index) const { return shapes_.of[it_.operands[index]]; }
  std::optional<uint64_t> constant(size_t index) const { return about(it_.operands[index]).constant; }
  uint32_t width() const { return is_wide(about(it_.results[0]).type) ? 64 : 32; }

  // The lane's number has bits of its own in the value, so adding it never carries, and never wraps.
  bool is_compact(const Shape& shape) const {
    return shape.kind == Shape::Affine && shape.stride > 0 &&
           std::has_single_bit(static_cast<uint64_t>(*shape.stride)) && top_of_lanes(shape) < 32 &&
           shape.low_zeros >= top_of_lanes(shape);
  }
  static uint32_t bottom_of_lanes(const Shape& shape) { return std::countr_zero(static_cast<uint64_t>(*shape.stride)); }
  uint32_t top_of_lanes(const Shape& shape) const { return bottom_of_lanes(shape) + lane_bits_; }
  bool is_multiple_of_lanes(size_t index, const Shape& compact) const {
    return operand(index).kind == Shape::Uniform && operand(index).low_zeros >= top_of_lanes(compact);
  }

  uint32_t low_zeros() const {
    const uint32_t a = operand(0).low_zeros, b = it_.operands.size() > 1 ? operand(1).low_zeros : 0;
    if (is(Add32) || is(Subtract32) || is(Or32) || is(Xor32) || is(MinU32) || is(MinS32) || is(MaxU32) || is(MaxS32))
      return std::min(a, b);
    if (is(Select32)) return std::min(b, operand(2).low_zeros);
    if (is(Multiply32)) return a + b;
    if (is(ShiftLeft32)) return a + std::min<uint64_t>(constant(1).value_or(0), 64);
    if (is(ShiftRightU32) || is(ShiftRightS32)) return a - std::min<uint64_t>(constant(1).value_or(a), a);
    if (is(And32)) return constant(1) && a < 64 ? std::countr_zero(*constant(1) >> a << a) : std::max(a, b);
    return it_.is(Narrow) || it_.is(WidenU) || it_.is(WidenS) || is(Move32) ? a : 0;
  }

  // With a guess at its stride. Most come from splitting a thread's number into a row and a column.
  Shape varying() const {
    const auto is_alike = [&](Register each) { return shapes_.of[each].lane_step() == 0; };
    const Step step = operand(0).lane_step();
    if (std::ranges::all_of(it_.operands, is_alike)) return {Shape::Varying, 0};
    if (is(Select32) && is_alike(it_.operands[0])) return {Shape::Varying, operand(constant(1) ? 2 : 1).lane_step()};
    if (step != 1 || it_.operands.size() != 2 || !is_alike(it_.operands[1])) return {Shape::Varying};
    const bool shifts_lanes_out = (is(ShiftRightU32) || is(ShiftRightS32)) && constant(1) >= lane_bits_;
    const bool divides = is(DivideU32) || is(DivideS32) || is(MultiplyHighU32) || is(MultiplyHighS32);
    const Step lanes = is(And32) && constant(1) ? Step(*constant(1) & (lanes_ - 1)) : std::nullopt;
    if (shifts_lanes_out || divides || lanes == 0) return {Shape::Varying, 0};
    const bool clamps = is(MinS32) || is(MaxS32) || is(MinU32) || is(MaxU32);
    return {Shape::Varying, clamps || lanes == lanes_ - 1 ? step : std::nullopt};
  }

  Shape affine(Step step) const {
    const int64_t stride = width() == 32 ? static_cast<int32_t>(*step) : *step;
    return {stride == 0 ? Shape::Uniform : Shape::Affine, stride, 0, std::min(low_zeros(), width())};
  }

  static Step product(Step a, int64_t b) {
    return a ? Step(static_cast<uint64_t>(*a) * static_cast<uint64_t>(b)) : std::nullopt;
  }

  Shape of_special(Special special) const {
    const Geometry& geometry = shapes_.ssa.geometry;
    if (special == Special::BlockSizeX && geometry.has_whole_rows) return {Shape::Uniform, 0, 0, lane_bits_};
    if (lanes_ == 1) return {Shape::Uniform, 0};
    if (special == Special::ThreadX || special == Special::Thread) return {Shape::Affine, 1, 0, lane_bits_};
    const bool is_local = special == Special::Stack || special == Special::Frame;
    return is_local && shapes_.ssa.function.frame_bytes != 0 ? Shape{Shape::Affine, shapes_.ssa.function.frame_bytes}
                                                             : Shape{Shape::Uniform, 0};
  }

  Shape of_sum() const {
    const Shape &a = operand(0), &b = operand(1);
    const Step first = a.lane_step(), second = product(b.lane_step(), is(Add32) ? 1 : -1);
    const Step stride = first && second ? Step(static_cast<uint64_t>(*first) + *second) : std::nullopt;
    if (a.is_scalar() && b.is_scalar()) return affine(stride);
    if (a.has_index() && b.kind == Shape::Uniform) return a;
    if (b.has_index() && a.kind == Shape::Uniform) return {b.kind, b.stride, *product(b.scale, is(Add32) ? 1 : -1)};
    return {Shape::Varying, stride};
  }

  Shape scaled(int64_t factor) const {
    const Shape& a = operand(0);
    if (a.has_index()) return {a.kind, a.stride, *product(a.scale, factor)};
    return a.is_scalar() ? affine(product(a.stride, factor)) : Shape{Shape::Varying, product(a.stride, factor)};
  }

  Shape of_comparison() const {
    const Shape &a = operand(0), &b = operand(1);
    if (is(Equal32) && a.is_scalar() && b.is_scalar() && a.stride == b.stride) return affine(0);
    // A gang lies wholly on one side of such a bound.
    if (!is(Equal32) && is_compact(a) && is_multiple_of_lanes(1, a)) return affine(0);
    if (!is(Equal32) && is_compact(b) && constant(0) &&
        std::countr_one(*constant(0)) >= static_cast<int>(top_of_lanes(b)))
      return affine(0);
    const bool counts_lanes =
        a.is_scalar() && b.is_scalar() && ((a.stride == 1 && b.stride == 0) || (a.stride == 0 && b.stride == 1));
    return counts_lanes ? Shape{Shape::Mask} : varying();
  }

  Shape of_resize() const {
    const Shape& a = operand(0);
    if (a.kind == Shape::Mask) return {it_.is(WidenU) ? Shape::Varying : Shape::Mask};
    if (it_.is(Narrow))
      return a.is_scalar() || a.kind == Shape::Widened ? affine(a.lane_step()) : Shape{Shape::Varying, a.lane_step()};
    if (about(it_.operands[0]).type == Type::Predicate) return varying();
    if (is_compact(a)) return affine(a.stride);
    return {a.kind == Shape::Affine ? Shape::Widened : Shape::Indexed, a.stride, 1};
  }

  Shape of_logic() const {
    const auto is_mask = [&](Register each) {
      const Shape::Kind kind = shapes_.of[each].kind;
      return kind == Shape::Mask || (kind == Shape::Uniform && about(each).type == Type::Predicate);
    };
    if (width() == 32 && std::ranges::all_of(it_.operands, is_mask)) return {Shape::Mask};
    const Shape &a = operand(0), &b = operand(1);
    if (is(Xor32) && a.kind == Shape::Affine && constant(1) == UINT64_MAX >> (64 - width()))
      return affine(product(a.stride, -1));
    if (!is(And32) && is_compact(a) && is_multiple_of_lanes(1, a)) return affine(a.stride);
    if (!is(And32) && is_compact(b) && is_multiple_of_lanes(0, b)) return affine(b.stride);
    if (is_compact(a) && constant(1)) {
      const uint64_t lanes = *constant(1) >> bottom_of_lanes(a) & (lanes_ - 1);
      if (lanes == 0) return affine(is(And32) ? 0 : a.stride);
      if (lanes == lanes_ - 1 && is(And32)) return affine(a.stride);
    }
    return varying();
  }

  const Instruction& it_;
  const Shapes& shapes_;
  const uint32_t lanes_, lane_bits_;
};

}  // namespace

Shape shape_of(const Instruction& it, const Shapes& shapes) {
  const Rules rules(it, shapes);
  return it.effect ? rules.of_effect() : rules.of_operation();
}

}  // namespace accy::generator::vectorize
