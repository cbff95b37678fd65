#include "report/launch_preview.hpp"

#include <accy/format/architecture.hpp>
#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::StepKind;

class Previewer {
 public:
  Previewer(const schema::EntryT& entry, const schema::PlanT& plan, const PartialProgram& slots)
      : entry_(entry), plan_(plan), slots_(slots) {}

  Quantity quantity(unsigned slot) const {
    if (slots_.is_open(slot)) return slots_.text(slot);
    const int64_t value = slots_.value(slot).value_or(-1);
    if (value < 0) fail(entry_.target, ": a computed value is out of range: ", slots_.text(slot));
    return value;
  }

  bool is_skipped(const schema::StepT& step) const {
    const auto is_zero = [&](unsigned slot) { return slots_.value(slot) == 0; };
    return is_zero(step.when) || std::ranges::any_of(step.grid, is_zero) ||
           (step.kind == StepKind::Fill && is_zero(step.operands.back().index()));
  }

  StepPreview preview_step(const schema::StepT& step) const {
    StepPreview preview{&step};
    if (!slots_.value(step.when)) preview.when = std::get<std::string>(quantity(step.when));
    if (step.kind == StepKind::Kernel) {
      preview.grid = quantities(step.grid);
      preview.block = quantities(step.block);
      preview.cluster = quantities(step.cluster);
      preview.shared_bytes = quantity(step.shared_bytes);
    } else if (step.kind != StepKind::Native) {
      preview.buffer = operand_text(step, step.operands.front());
      preview.count = quantity(step.operands.back().index());
    }
    const bool passes = step.kind == StepKind::Kernel || step.kind == StepKind::Native;
    for (size_t i = 0; passes && (!step.members.empty() || !step.parts.empty()) && i < step.operands.size(); ++i) {
      std::vector<std::string> members;
      for (const auto& member : step.members) {
        if (member->operand == i) members.push_back(concat(member->name, ": ", operand_text(step, *member->value)));
      }
      const bool is_filled = step.operands[i].source() == schema::Source::Members;
      preview.arguments.push_back(is_filled ? concat('{', join(members, ", "), '}')
                                            : operand_text(step, step.operands[i]));
    }
    return preview;
  }

 private:
  std::vector<Quantity> quantities(const std::vector<uint16_t>& slots) const {
    return mapped(slots, [&](uint16_t slot) { return quantity(slot); });
  }

  std::string operand_text(const schema::StepT& step, const schema::Operand& operand) const {
    switch (operand.source()) {
      case schema::Source::Argument: return entry_.arguments.at(operand.index())->name;
      case schema::Source::Buffer: return buffer_name(operand.index());
      case schema::Source::Part: {
        const schema::Part& part = step.parts.at(operand.index());
        return concat(buffer_name(part.buffer()), " + ", slots_.text(part.offset()), " bytes");
      }
      default: break;
    }
    const std::optional<int64_t> value = slots_.value(operand.index());
    return value ? slot_text(operand.type(), *value) : slots_.text(operand.index());
  }

  std::string buffer_name(uint16_t slot) const {
    if (slots_.value(slot) == -1) return "null";
    const uint64_t number = slots_.value(slot).value_or(-1);
    if (number < entry_.arguments.size()) return entry_.arguments[number]->name;
    const uint64_t scratch = number - entry_.arguments.size();
    return scratch < plan_.scratch.size() ? plan_.scratch[scratch]->name : "a chosen buffer";
  }

  const schema::EntryT& entry_;
  const schema::PlanT& plan_;
  const PartialProgram& slots_;
};

}  // namespace

LaunchPreview preview_launches(const Entry& entry, const KnownScalars& known, const accy_device_info& device,
                               std::string_view running, bool uses_facts) {
  const schema::EntryT& metadata = entry.metadata;
  const schema::PlanT& plan = device.kind == ACCY_DEVICE_CPU && metadata.native ? *metadata.native : *metadata.kernels;
  PartialProgram slots(metadata, known, uses_facts ? &device : nullptr, uses_facts ? running : "");
  const Previewer previewer(metadata, plan, slots);
  std::vector<unsigned> shown;
  for (const auto& step : plan.steps) {
    if (previewer.is_skipped(*step)) continue;
    shown.push_back(step->when);
    if (step->kind == StepKind::Kernel) shown.push_back(step->shared_bytes);
    if (step->kind == StepKind::Fill || step->kind == StepKind::Copy) shown.push_back(step->operands.back().index());
    for (const auto* sizes : {&step->grid, &step->block, &step->cluster})
      shown.insert(shown.end(), sizes->begin(), sizes->end());
  }
  for (const auto& scratch : plan.scratch) shown.push_back(scratch->bytes);

  LaunchPreview preview{.entry = &entry, .terms = slots.name_shared_terms(shown)};
  for (const auto& step : plan.steps) {
    if (!previewer.is_skipped(*step)) preview.steps.push_back(previewer.preview_step(*step));
  }
  for (const auto& scratch : plan.scratch) {
    if (slots.value(scratch->bytes) != 0)
      preview.scratch.emplace_back(scratch->name, previewer.quantity(scratch->bytes));
  }
  if (std::ranges::any_of(plan.steps, [](const auto& step) { return step->sizes_workspace; }))
    preview.scratch.emplace_back("workspace", "sized by the function");
  return preview;
}

Needs needs_of(const Contents& contents) {
  uint32_t driver = 0, glibc = 0;
  for (const auto& [name, image] : contents.images) {
    driver = std::max(driver, image.metadata.min_driver);
    glibc = std::max(glibc, image.metadata.min_glibc);
  }
  return {driver == 0 ? "" : concat(driver / 1000, '.', driver % 1000 / 10),
          glibc == 0 ? "" : concat(glibc / 100, '.', glibc % 100)};
}

std::vector<std::pair<std::string, schema::Usage>> usage_of(const Contents& contents, const Entry& entry,
                                                            const schema::StepT& step) {
  std::vector<std::pair<std::string, schema::Usage>> usages;
  const std::string& image = entry.image_set(step.image_set).cuda_image;
  if (image.empty()) return usages;
  const std::vector<std::string>& architectures = contents.images.at(image).metadata.architectures;
  for (const schema::Usage& usage : step.usage) {
    if (usage.architecture() < architectures.size()) usages.emplace_back(architectures[usage.architecture()], usage);
  }
  return usages;
}

const char* kind_name(StepKind kind) {
  return std::array{"kernel", "fill", "copy", "call"}.at(static_cast<size_t>(kind));
}

const char* level_name(schema::CpuLevel level) { return kCpuLevelNames.at(static_cast<size_t>(level)); }

}  // namespace accy::generator
