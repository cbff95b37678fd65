#include "launch/shapes.hpp"

#include "base/error.hpp"
#include "base/types.hpp"

namespace accy::loader {
namespace {

using schema::Access;
using schema::Op;

// As Python prints a tuple.
template <typename SizeAt>
std::string shape_text(size_t rank, SizeAt size_at) {
  std::string sizes;
  for (size_t axis = 0; axis < rank; ++axis) add_item(sizes, format("%" PRId64, size_at(axis)));
  return format("(%s%s)", sizes.c_str(), rank == 1 ? "," : "");
}

std::string shape_text(const accy_shape& shape) {
  return shape_text(shape.rank, [&](size_t axis) { return shape.sizes[axis]; });
}

int64_t size_or_unsettled(Slot slot) { return slot.valid && slot.bits >= 0 ? slot.bits : -1; }

// Negative if a factor is, or if it overflows.
int64_t times(int64_t a, int64_t b) {
  int64_t product = 0;
  return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) ? -1 : product;
}

// The open operand that makes the instruction give `result`, if just one does. `known` is the other operand.
Slot invert(Op op, bool first_is_open, int64_t known, int64_t result) {
  int64_t open = 0;
  if (op == Op::ShiftLeft && first_is_open && known >= 0 && known <= 62) {
    op = Op::Multiply;
    known = int64_t{1} << known;
  }
  if (op == Op::Multiply && known != 0 && result != INT64_MIN) return {result / known, result % known == 0};
  const bool overflows = op == Op::Add   ? __builtin_sub_overflow(result, known, &open)
                         : first_is_open ? __builtin_add_overflow(known, result, &open)
                                         : __builtin_sub_overflow(known, result, &open);
  return {open, (op == Op::Add || op == Op::Subtract) && !overflows};
}

bool rows_match(std::span<const uint16_t> shape, const Shapes::Array& array, const Frame& frame) {
  for (size_t axis = 1; array.sizes != nullptr && axis < shape.size(); ++axis) {
    if (array.sizes[axis] != frame.slots[shape[axis]].bits) return false;
  }
  return true;
}

}  // namespace

Shapes::Shapes(const accy_entry& entry, const accy_device_info& device, Statics statics) : entry_(&entry) {
  Specializer specializer(entry, device, statics);
  for (const Access access : {Access::Scalar, Access::In, Access::InOut, Access::Out}) {
    for (const auto [it, argument, position] : call_arguments(entry, statics)) {
      if (it->access() != access) continue;
      if (is_buffer(*it)) {
        buffers_.push_back({specializer.need_all(it->shape()), it->type(), access, argument, position, it->optional()});
      } else {
        scalars_.push_back({it, it->type(), argument, position});
        has_statics_ = has_statics_ || it->is_static();
      }
    }
  }
  program_ = specializer.take_program();
}

void Shapes::read(PartialCall call, Arrays& arrays) const {
  for (const Buffer& buffer : buffers_) {
    const accy_arg& arg = call.args[buffer.position];
    const bool has_none = arg.kind == ACCY_ARG_MISSING || (buffer.optional && arg.value == 0);
    arrays[buffer.argument] = has_none ? Array{nullptr, -1} : read_array(buffer, arg, call.shapes[buffer.position]);
  }
}

Shapes::Array Shapes::read_array(const Buffer& buffer, const accy_arg& arg, const accy_shape& shape) const {
  const bool is_exact = arg.type == buffer.type;
  if (arg.kind == ACCY_ARG_SCALAR || !(is_exact || array_fits(arg.type, buffer.type))) {
    fail_type(*entry_, buffer.argument, arg);
  }
  if (shape.rank != 0) required(shape.sizes, "sizes");
  const auto refuse = [&](const char* rule, size_t number) {
    fail(ACCY_ERROR_SHAPE, "%s: '%s' has the shape %s, %s %zu", entry_->target(),
         entry_->argument_name(buffer.argument), shape_text(shape).c_str(), rule, number);
  };
  int64_t length = 1;
  size_t rank = shape.rank;
  for (size_t axis = 0; axis < rank; ++axis) length = times(length, shape.sizes[axis]);
  if (length < 0) refuse("but its sizes and their product must be from 0 to", INT64_MAX);
  if (const int64_t parts = is_exact ? 1 : accy_type_size(buffer.type) / accy_type_size(arg.type); parts != 1) {
    if (rank > 1 ? shape.sizes[--rank] != parts : length % parts != 0)
      refuse("but each element takes a last axis of", parts);
    length /= parts;
  }
  const bool is_flat = rank <= 1 || buffer.shape.size() <= 1;
  if (!is_flat && rank != buffer.shape.size()) refuse("but must be flat or have a rank of", buffer.shape.size());
  return {is_flat ? nullptr : shape.sizes, length};
}

Shapes::Solution Shapes::solve(uint16_t slot, int64_t wanted, const Frame& frame) const {
  while (const Program::Instruction* it = program_.instruction_for(slot)) {
    const Slot first = frame.slots[it->a], second = frame.slots[it->b];
    if (it->op == Op::InRange) {
      slot = it->a;
    } else if (it->op == Op::Select && first.valid) {
      slot = first.bits != 0 ? it->b : it->c;
    } else {
      const Slot open = invert(it->op, second.valid, second.valid ? second.bits : first.bits, wanted);
      if (first.valid == second.valid || !open.valid) return {};
      slot = second.valid ? it->a : it->b;
      wanted = open.bits;
    }
  }
  for (const Scalar& scalar : scalars_) {
    if (argument_slot(scalar.argument) == slot && !frame.knows(scalar.argument) && is_integral(scalar.type)) {
      return {&scalar, wanted};
    }
  }
  return {};
}

Shapes::Solution Shapes::solve(const Buffer& buffer, const Array& array, const Frame& frame) const {
  for (size_t axis = 0; axis < buffer.shape.size(); ++axis) {
    if (frame.slots[buffer.shape[axis]].valid) continue;
    int64_t wanted = array.sizes != nullptr ? array.sizes[axis] : array.length;
    // A flat array settles an axis once the others are known.
    for (size_t other = 0; array.sizes == nullptr && other < buffer.shape.size(); ++other) {
      if (other == axis) continue;
      const int64_t factor = size_or_unsettled(frame.slots[buffer.shape[other]]);
      if (factor <= 0 || wanted % factor != 0) return {};
      wanted /= factor;
    }
    if (const Solution solution = solve(buffer.shape[axis], wanted, frame); solution.scalar != nullptr) return solution;
  }
  return {};
}

void Shapes::learn(const Buffer& source, Solution solution, PartialCall call, Frame& frame) const {
  const auto [scalar, value] = solution;
  if (!holds(scalar->type, value)) {
    fail(ACCY_ERROR_OUT_OF_RANGE, "%s: '%s' gives %s = %" PRId64 ", which is out of range for %s", entry_->target(),
         entry_->argument_name(source.argument), text(scalar->about->name()), value, name_of(scalar->type).c_str());
  }
  frame.learn(scalar->argument, {value, true});
  call.shapes[scalar->position].source = source.position;
}

void Shapes::ask_arrays(PartialCall call, const Arrays& arrays, Frame& frame) const {
  // Those before `first` have nothing left to settle. Each answer starts the search again, so inputs come first.
  for (size_t first = 0; frame.unknown != 0;) {
    program_.run(frame.slots);
    Solution solution;
    size_t next = first;
    for (; solution.scalar == nullptr; ++next) {
      if (next == buffers_.size()) return;
      const Buffer& buffer = buffers_[next];
      if (arrays[buffer.argument].length >= 0 && length_of(buffer, frame) < 0) {
        solution = solve(buffer, arrays[buffer.argument], frame);
      } else if (next == first) {
        ++first;
      }
    }
    learn(buffers_[next - 1], solution, call, frame);
  }
}

void Shapes::infer(PartialCall call, const Arrays& arrays, Frame& frame) const {
  for (const Scalar& scalar : scalars_) {
    call.shapes[scalar.position].source = -1;
    if (has_statics_ && !frame.knows(scalar.argument) && scalar.about->is_static()) {
      frame.learn(scalar.argument, {scalar.about->min(), true});
    }
  }
  ask_arrays(call, arrays, frame);
  if (frame.unknown == 0) return;
  for (const Scalar& scalar : scalars_) {
    if (!frame.knows(scalar.argument) && scalar.about->has_default()) {
      frame.learn(scalar.argument, {scalar.about->default_value(), true});
    }
  }
  ask_arrays(call, arrays, frame);
}

int64_t Shapes::length_of(const Buffer& buffer, const Frame& frame) {
  int64_t length = 1;
  for (const uint16_t slot : buffer.shape) length = times(length, size_or_unsettled(frame.slots[slot]));
  return length;
}

const Shapes::Scalar* Shapes::doubted_by(const Buffer& buffer, PartialCall call, const Array& array,
                                         Frame& frame) const {
  for (const Scalar& scalar : scalars_) {
    if (call.shapes[scalar.position].source < 0) continue;
    const Slot inferred = frame.slots[argument_slot(scalar.argument)];
    frame.forget(scalar.argument);
    program_.run(frame.slots);
    const Solution other = solve(buffer, array, frame);
    frame.learn(scalar.argument, inferred);
    program_.run(frame.slots);
    if (other.scalar != nullptr && other.value != inferred.bits) return &scalar;
  }
  return nullptr;
}

Shapes::Fit Shapes::fit(const Buffer& buffer, PartialCall call, const Array& array, int64_t needed,
                        Frame& frame) const {
  if (array.length < 0 && call.args[buffer.position].kind != ACCY_ARG_MISSING) return Fit::Exact;  // it is absent
  if (needed < 0) return frame.unknown != 0 ? Fit::Exact : Fit::Wrong;
  if (array.length < 0) return Fit::Exact;
  if (array.length < needed || !rows_match(buffer.shape, array, frame)) return Fit::Wrong;
  if (array.length == needed) return Fit::Exact;
  return buffer.access != Access::Out && doubted_by(buffer, call, array, frame) != nullptr ? Fit::Wrong : Fit::Longer;
}

Shapes::Fit Shapes::fit(PartialCall call, const Arrays& arrays, Frame& frame) const {
  program_.run(frame.slots);
  Fit worst = Fit::Exact;
  for (const Buffer& buffer : buffers_)
    worst = std::max(worst, fit(buffer, call, arrays[buffer.argument], length_of(buffer, frame), frame));
  return worst;
}

bool Shapes::complete(PartialCall call, const Arrays& arrays, Frame& frame) const {
  program_.run(frame.slots);
  bool has_inputs = true;
  for (const Buffer& buffer : buffers_) {
    const Array& array = arrays[buffer.argument];
    const int64_t needed = length_of(buffer, frame);
    if (fit(buffer, call, array, needed, frame) == Fit::Wrong) fail_shape(buffer, call, array, frame);
    accy_arg& arg = call.args[buffer.position];
    if (arg.kind == ACCY_ARG_MISSING) {
      has_inputs = has_inputs && buffer.access != Access::In;
      accy_shape& shape = call.shapes[buffer.position];
      shape.rank = buffer.shape.size();
      for (size_t axis = 0; shape.sizes != nullptr && axis < shape.rank; ++axis) {
        shape.sizes[axis] = size_or_unsettled(frame.slots[buffer.shape[axis]]);
      }
    } else if (array.length < 0) {
      arg = accy_buffer(buffer.type, nullptr, 0);
      continue;
    }
    arg.type = buffer.type;
    arg.length = needed >= 0 ? needed : std::max<int64_t>(array.length, 0);
  }
  for (const Scalar& scalar : scalars_) {
    accy_arg& arg = call.args[scalar.position];
    if (arg.kind != ACCY_ARG_MISSING || !frame.knows(scalar.argument)) continue;
    arg = {ACCY_ARG_SCALAR, scalar.type, scalar_bits(frame.slots[argument_slot(scalar.argument)].bits, scalar.type), 0};
  }
  return has_inputs && frame.unknown == 0;
}

void Shapes::fail_shape(const Buffer& buffer, PartialCall call, const Array& array, Frame& frame) const {
  const char* name = entry_->argument_name(buffer.argument);
  const int64_t needed = length_of(buffer, frame);
  if (needed < 0) fail(ACCY_ERROR_OUT_OF_RANGE, "%s: the shape of '%s' is out of range", entry_->target(), name);
  const char* fault = array.length < needed ? "too small" : "too large";
  std::string doubt;
  if (const Scalar* scalar = doubted_by(buffer, call, array, frame)) {
    const Buffer& source = *std::ranges::find(buffers_, call.shapes[scalar->position].source, &Buffer::position);
    doubt = format("; '%s' gives %s = %" PRId64, entry_->argument_name(source.argument), text(scalar->about->name()),
                   frame.slots[argument_slot(scalar->argument)].bits);
  }
  fail(ACCY_ERROR_SHAPE, "%s: '%s' is %s: it has the shape %s, but the call takes %s%s", entry_->target(), name,
       rows_match(buffer.shape, array, frame) ? fault : "misshapen", shape_text(call.shapes[buffer.position]).c_str(),
       shape_text(buffer.shape.size(), [&](size_t axis) { return frame.slots[buffer.shape[axis]].bits; }).c_str(),
       doubt.c_str());
}

std::string Shapes::uneven_text(const Buffer& buffer, const Array& array, Frame& frame) const {
  const auto product_of_settled = [&] {
    program_.run(frame.slots);
    int64_t product = 1;
    for (const uint16_t slot : buffer.shape) {
      if (frame.slots[slot].valid) product = times(product, frame.slots[slot].bits);
    }
    return product;
  };
  const int64_t factor = product_of_settled();
  if (array.sizes != nullptr || array.length <= 0 || length_of(buffer, frame) >= 0) return {};
  if (factor < 0 || (factor != 0 && array.length % factor == 0)) return {};
  std::string causes;
  for (const Scalar& scalar : scalars_) {
    if (!frame.knows(scalar.argument) || !is_integral(scalar.type)) continue;
    const Slot value = frame.slots[argument_slot(scalar.argument)];
    frame.forget(scalar.argument);
    if (product_of_settled() != factor)
      add_item(causes, format("%s = %" PRId64, text(scalar.about->name()), value.bits));
    frame.learn(scalar.argument, value);
  }
  return format("the %" PRId64 " elements of '%s' do not fit its shape%s%s, so the call is ", array.length,
                entry_->argument_name(buffer.argument), causes.empty() ? "" : " with ", causes.c_str());
}

void Shapes::fail_missing(PartialCall call, const Arrays& arrays, Frame& frame) const {
  std::string missing, cause;
  const auto add_if_missing = [&](uint8_t argument, uint8_t position, accy_type type) {
    if (call.args[position].kind != ACCY_ARG_MISSING) return;
    add_item(missing, format("%s (%s)", entry_->argument_name(argument), name_of(type).c_str()));
  };
  for (const Buffer& it : buffers_) {
    if (it.access == Access::In) add_if_missing(it.argument, it.position, it.type);
    if (cause.empty()) cause = uneven_text(it, arrays[it.argument], frame);
  }
  for (const Scalar& it : scalars_) add_if_missing(it.argument, it.position, it.type);
  fail(ACCY_ERROR_ARGUMENT_COUNT, "%s: %smissing %s", entry_->target(), cause.c_str(), missing.c_str());
}

}  // namespace accy::loader
