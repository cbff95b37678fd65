#include "launch/plan.hpp"

#include <accy/format/facts.hpp>

#include "base/error.hpp"
#include "bundle/images.hpp"

namespace accy::loader {
namespace {

using schema::Source;
using schema::StepKind;

Step::Slots need_sizes(const flatbuffers::Vector<uint16_t>* sizes, Specializer& specializer) {
  const std::span slots = specializer.need_all(sizes);
  return {slots[0], slots[1], slots[2]};
}

// What ptxas reported of the code that the GPU would run. There is nothing for PTX.
const schema::Usage* usage_on(const accy_device_info& gpu, const accy_entry& entry, const schema::Step& step) {
  const schema::Image& image = entry.bundle->image(required_image(entry, gpu, step.image_set()));
  const std::string_view code = code_for_gpu(image, gpu.compute_capability);
  for (const auto* usage : items(step.usage())) {
    if (text(image.architectures()->Get(usage->architecture())) == code) return usage;
  }
  return nullptr;
}

// The threads that a multiprocessor has registers for. Each of its four partitions has 16,384, and a thread takes them
// in eights.
uint32_t threads_with(uint32_t registers) {
  const uint64_t per_warp = 32 * ((std::max<uint64_t>(registers, 1) + 7) & -uint64_t{8});
  return 4 * 32 * (16384 / per_warp);
}

}  // namespace

Plan::Plan(const accy_entry& entry, const accy_device_info& device, Statics statics)
    : Plan(entry, device, statics, Specializer(entry, device, statics)) {}

Plan::Plan(const accy_entry& entry, const accy_device_info& device, Statics statics, Specializer specializer)
    : target(entry.target()),
      signature_(entry, statics, specializer),
      about_(device.kind == ACCY_DEVICE_CPU && entry.about().native() != nullptr ? entry.about().native()
                                                                                 : entry.about().kernels()),
      slot_count_(specializer.slot_count()),
      argument_count_(items(entry.about().arguments()).size()),
      max_cluster_blocks_(facts_for(entry, device).compute_capability >= 90 ? 8 : 1),
      gpu_sm_count_(device.kind == ACCY_DEVICE_CUDA ? device.sm_count : 0) {
  add_buffers(statics, specializer);
  for (const auto* buffer : items(about_->scratch())) scratch_.push_back(specializer.need(buffer->bytes()));
  for (const auto* step : items(about_->steps())) add_step(*step, statics, specializer);
  depends_on_device_ = about_->has_code() != 0;
  if (depends_on_device_) specializer.need(about_->has_code());
  program_ = specializer.take_program();
  for (Step& step : steps) {
    if (step.resident_blocks == 0) continue;
    step.grid = need_sizes(step.about->grid(), specializer);
    depends_on_device_ = true;
  }
  if (depends_on_device_) grid_program_ = specializer.take_program();
}

void Plan::add_buffers(Statics statics, Specializer& specializer) {
  for (const auto [it, argument, position] : call_arguments(entry(), statics)) {
    if (!is_buffer(*it)) continue;
    for (const Buffer& earlier : buffers_) {
      const bool may_alias = (it->may_alias() >> earlier.argument & 1) != 0;
      if (earlier.written) {
        pairs_.push_back({earlier.argument, argument, may_alias});
      } else if (is_written(*it)) {
        pairs_.push_back({argument, earlier.argument, may_alias});
      }
    }
    buffers_.push_back({specializer.need_all(it->shape()), it->type(),
                        static_cast<uint32_t>(accy_type_size(it->type())), it->alignment() - 1, argument, position,
                        is_written(*it), it->optional()});
  }
}

void Plan::add_step(const schema::Step& about, Statics statics, Specializer& specializer) {
  if (const int64_t* when = specializer.constant(about.when()); when != nullptr && *when == 0) return;
  Step& step = steps.emplace_back(Step{.kind = about.kind(), .when = specializer.need(about.when()), .about = &about});
  is_self_sized_ = about.sizes_workspace();
  const auto& operands = *about.operands();
  uint32_t count = operands.size();
  if (step.kind == StepKind::Fill || step.kind == StepKind::Copy)
    step.count = specializer.need(operands[--count]->index());
  step.structs_offset = Frame::slot_offset(specializer.slot_count());
  for (uint32_t i = 0; i < count; ++i) step.operands.push_back(make_operand(step, *operands[i], statics, specializer));
  for (const auto* member : items(about.members())) {
    step.members.push_back({make_operand(step, *member->value(), statics, specializer),
                            step.operands[member->operand()].offset + member->byte_offset(),
                            static_cast<uint32_t>(bytes_of(entry().about(), *member->value()))});
  }
  // The structs lie in slots after the program's. One step uses them at a time.
  slot_count_ = std::max<uint32_t>(slot_count_, specializer.slot_count() + step.structs_bytes / sizeof(int64_t));
  if (step.kind != StepKind::Kernel) return;
  step.resident_blocks = about.resident_blocks();
  if (step.resident_blocks == 0) step.grid = need_sizes(about.grid(), specializer);
  step.block = need_sizes(about.block(), specializer);
  step.clustered = items(about.cluster()).size() != 0;
  if (step.clustered) step.cluster = need_sizes(about.cluster(), specializer);
  step.shared_bytes = specializer.need(about.shared_bytes());
  step.cooperative = about.cooperative();
}

Operand Plan::make_operand(Step& step, const schema::Operand& about, Statics statics, Specializer& specializer) const {
  uint16_t slot = about.index();
  accy_type type = about.type();
  if (about.source() == Source::Members) {
    const uint32_t offset = step.structs_offset + step.structs_bytes;
    step.structs_bytes += (accy_type_size(type) + sizeof(int64_t) - 1) & -sizeof(int64_t);
    return {Operand::InFrame, false, 0, offset, type};
  }
  if (about.source() == Source::Part) {
    const schema::Part& part = *step.about->parts()->Get(about.index());
    step.has_parts = true;
    return step.unproven.emplace_back(
        Operand{Operand::Part, true, specializer.need(part.buffer()), specializer.need(part.offset()), type});
  }
  if (about.source() == Source::Argument) {
    const schema::Argument& scalar = entry().argument(about.index());
    type = scalar.type();
    slot = argument_slot(about.index());
    if (!scalar.is_static() || statics == Statics::Passed) {
      return {is_by_address(type) ? Operand::ByAddress : Operand::InFrame, false, slot,
              Frame::range_offset(about.index()), type};
    }
  }

  const int64_t* constant = specializer.constant(slot);
  const bool buffer = about.source() == Source::Buffer;
  const bool proven = constant != nullptr && (!buffer || is_buffer_number(*constant));
  const bool passed = step.kind == StepKind::Kernel || step.kind == StepKind::Native;
  if (buffer && proven && passed) return {Operand::InFrame, true, slot, Frame::range_offset(*constant), type};
  if (!buffer && is_by_address(type)) {
    // A fill sets every lane of a vector, or every byte of a struct. No other step can make one from a slot.
    if (step.kind != StepKind::Fill) {
      fail(ACCY_ERROR_BAD_BUNDLE, "%s: '%s' is passed a number as %s", target, step.name(), name_of(type).c_str());
    }
    step.repeats = lanes_of(type);
    type = is_struct(type) ? accy_type{ACCY_U8} : element_of(type);
  }
  const bool same_bits = (is_integral(type) && type != ACCY_BOOL) || type == ACCY_F64;
  const auto kind = buffer ? Operand::Chosen : same_bits ? Operand::InFrame : Operand::Converted;
  const Operand operand{kind, buffer, specializer.need(slot), Frame::slot_offset(slot), type};
  if (!proven) step.unproven.push_back(operand);
  return operand;
}

void Plan::estimate_limits(const accy_device_info& device) {
  const auto note_fact = [&](schema::Fact fact) {
    lacks_facts_ = lacks_facts_ || program::fact_value(fact, device) == 0;
  };
  for (unsigned fact = 0; fact < program::kFactCount; ++fact) note_fact(static_cast<schema::Fact>(fact));
  for (const auto* later : items(entry().about().program()->facts())) note_fact(later->fact());
  const bool is_gpu = device.kind == ACCY_DEVICE_CUDA;
  for (Step& step : steps) {
    if (step.kind != StepKind::Kernel) continue;
    step.max_bytes = device.max_shared_bytes;
    if (const schema::Usage* usage = is_gpu ? usage_on(device, entry(), *step.about) : nullptr) {
      step.max_bytes -= std::min(usage->shared_bytes(), device.max_shared_bytes);
      step.max_threads = std::min(step.max_threads, threads_with(usage->registers()));
    }
  }
}

uint64_t Plan::blocks_per_sm(const Step& step, const Frame& frame) const {
  if (gpu_sm_count_ == 0) return 1;
  const uint64_t threads = Sizes(step.block, frame).volume(), shared = size_in(frame.slots[step.shared_bytes]);
  return bound_to != nullptr ? step.occupancy.blocks(threads, shared)
                             : most_blocks_per_sm(threads, shared, step.max_bytes);
}

bool Plan::takes_the_addresses_of(const Plan& other) const {
  const auto is_as_loose = [](const Buffer& own, const Buffer& others) {
    return own.alignment_mask <= others.alignment_mask;
  };
  const auto aliases_as_freely = [](const Pair& own, const Pair& others) { return own.may_alias || !others.may_alias; };
  return std::ranges::equal(buffers_, other.buffers_, is_as_loose) &&
         std::ranges::equal(pairs_, other.pairs_, aliases_as_freely);
}

bool Plan::is_buffer_number(int64_t number) const {
  if (number >= 0 && number < argument_count_) return is_buffer(entry().argument(number));
  return number >= -1 && number < static_cast<int64_t>(argument_count_ + scratch_.size());
}

std::vector<accy_host_buffer> Plan::describe_buffers(const Step& step, const Frame& frame) const {
  std::vector<accy_host_buffer> described(step.operands.size() + step.members.size(), {""});
  for (size_t i = 0; i < described.size(); ++i) {
    const Operand& operand = i < step.operands.size() ? step.operands[i] : step.members[i - step.operands.size()].value;
    if (!operand.is_buffer) continue;
    const int64_t number = operand.kind != Operand::InFrame
                               ? frame.slots[operand.index].bits
                               : (int64_t{operand.offset} - Frame::range_offset(0)) / int64_t{sizeof(Frame::Range)};
    const auto is_input = [&](const Buffer& buffer) { return buffer.argument == number && !buffer.written; };
    const Frame::Range range = frame.range(number);
    described[i] = {buffer_name(number), range.address, range.address != 0 ? range.bytes : 0,
                    std::ranges::none_of(buffers_, is_input)};
  }
  return described;
}

const char* Plan::buffer_name(int64_t number) const {
  if (number < 0) return "null";
  if (number < argument_count_) return entry().argument_name(number);
  return text(about_->scratch()->Get(number - argument_count_)->name());
}

}  // namespace accy::loader
