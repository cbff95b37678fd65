#include "report/text.hpp"

#include <algorithm>

#include "bundle/describe.hpp"
#include "model/family.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::Access;
using schema::StepKind;

std::string quantity_text(const Quantity& quantity) {
  return std::visit([](const auto& value) { return concat(value); }, quantity);
}

std::string dimensions_text(const std::vector<Quantity>& dimensions) {
  return concat('[', join(dimensions, ", ", quantity_text), ']');
}

std::string section(std::string_view title, const Rows& rows, std::string_view indent) {
  return rows.empty() ? "" : concat(indent, title, ":\n", table_text(rows, concat(indent, "  ")));
}

std::vector<std::string> image_row(const schema::ImageT& image) {
  const bool is_fatbin = image.kind == schema::ImageKind::Fatbin;
  return {image.name, concat(image.size, " bytes"),
          is_fatbin ? join(image.architectures, " ") : concat(image.machine, ' ', level_name(image.level))};
}

// With the most that any of its kernels uses on any architecture.
std::vector<std::string> entry_row(const Contents& contents, const Entry& entry) {
  std::vector<std::string> devices;
  if (!entry.cuda_image.empty()) devices.emplace_back("cuda");
  if (!entry.cpu_images.empty()) devices.emplace_back("cpu");
  if (!entry.emulator_image.empty()) devices.emplace_back("emulator");
  uint32_t registers = 0, shared = 0, spills = 0;
  for (const auto& step : entry.metadata.kernels->steps) {
    for (const auto& [architecture, usage] : usage_of(contents, entry, *step)) {
      registers = std::max(registers, usage.registers());
      shared = std::max(shared, usage.shared_bytes());
      spills = std::max(spills, usage.spill_bytes());
    }
  }
  if (registers == 0) return {entry.metadata.target, join(devices, " "), "-", "-", "-"};
  return {entry.metadata.target, join(devices, " "), concat(registers), concat(shared), concat(spills)};
}

std::vector<std::string> argument_row(const schema::EntryT& entry, const schema::ArgumentT& argument) {
  std::vector<std::string> notes;
  if (argument.is_static) notes.push_back("static " + slot_text(argument.type, argument.min));
  if (!argument.is_static && argument.bounded) notes.push_back(bounds_text(argument));
  if (!argument.is_static && argument.has_default)
    notes.push_back("default " + slot_text(argument.type, argument.default_value));
  if (!argument.axis.empty()) notes.push_back("axis " + argument.axis);
  if (argument.optional) notes.emplace_back("optional");
  if (argument.alignment > accy_type_size(argument.type)) notes.push_back(concat("aligned to ", argument.alignment));
  for (size_t i = 0; i < entry.arguments.size(); ++i) {
    if ((argument.may_alias >> i & 1) != 0) notes.push_back("may alias " + entry.arguments[i]->name);
  }
  return {argument.name, access_name(argument.access), type_text(entry, argument), join(notes, ", ")};
}

std::string structs_text(const schema::EntryT& entry) {
  std::string text;
  for (const auto& type : entry.structs) {
    Rows rows;
    for (const auto& field : type->fields) {
      const uint64_t bit = field->bit_offset % 8;
      rows.push_back(
          {concat("byte ", field->bit_offset / 8, bit != 0 ? concat(", bit ", bit) : ""), field->name, field->type});
    }
    text += section(concat("struct ", type->name, ", ", type->size, " bytes"), rows, "  ");
  }
  return text;
}

void add_step_rows(const Contents& contents, const Entry& entry, const StepPreview& preview, Rows& rows) {
  const schema::StepT& step = *preview.step;
  std::string title = step.name;
  if (step.kind == StepKind::Fill) title = concat(preview.buffer, ", ", quantity_text(preview.count), " elements");
  if (step.kind == StepKind::Copy) {
    title = concat(preview.buffer, " to ", step.name, ", ", quantity_text(preview.count), " bytes");
  }
  rows.push_back({kind_name(step.kind), title});
  if (!preview.when.empty()) rows.push_back({"", "when " + preview.when});
  if (!preview.arguments.empty()) rows.push_back({"", "args " + join(preview.arguments, ", ")});
  if (step.kind != StepKind::Kernel) return;

  std::string launch = concat("grid ", dimensions_text(preview.grid), ", block ", dimensions_text(preview.block));
  if (!preview.cluster.empty()) launch += ", cluster " + dimensions_text(preview.cluster);
  if (preview.shared_bytes != Quantity(0)) launch += ", dynamic shared bytes " + quantity_text(preview.shared_bytes);
  if (step.cooperative) launch += ", cooperative";
  if (step.overlap) launch += step.overlaps_any ? ", overlaps any kernel" : ", overlaps";
  rows.push_back({"", launch});
  for (const auto& [architecture, usage] : usage_of(contents, entry, step)) {
    rows.push_back({"", concat(architecture, ": ", usage.registers(), " registers; bytes: ", usage.shared_bytes(),
                               " shared, ", usage.stack_bytes(), " stack, ", usage.spill_bytes(), " spilled")});
  }
}

}  // namespace

std::string table_text(const Rows& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) line.append(row[i]).append(widths[i] + 2 - row[i].size(), ' ');
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string count_text(size_t count, const std::string& one, const std::string& several) {
  return concat(count, ' ', count == 1 ? one : several.empty() ? one + 's' : several);
}

std::string parameters_text(const schema::EntryT& entry) {
  return join(entry.parameters, " ", [](const auto& it) { return concat(it->name, '=', it->value); });
}

std::string signature_text(const schema::EntryT& entry) {
  std::vector<std::string> parts;
  for (const auto& argument : entry.arguments) {
    if (argument->is_static) continue;
    const std::string access = argument->access == Access::Scalar ? "" : concat(access_name(argument->access), ' ');
    parts.push_back(concat(argument->name, ": ", access, type_text(entry, *argument)));
  }
  return concat('(', join(parts, ", "), ')');
}

std::string needs_text(const Contents& contents) {
  const auto [driver, glibc] = needs_of(contents);
  return concat(driver.empty() ? "no driver" : "a driver for CUDA " + driver, glibc.empty() ? "" : ", glibc " + glibc);
}

std::string bundle_text(const Contents& contents, const std::vector<LaunchPreview>& entries) {
  Rows tools, images, entry_rows{{"target", "devices", "registers", "shared bytes", "spilled bytes"}};
  uint64_t bytes = 0;
  for (const auto& [name, tool] : contents.tools) tools.push_back({name, concat(tool.version, "  ", tool.options)});
  for (const auto& [name, image] : contents.images) {
    images.push_back(image_row(image.metadata));
    bytes += image.metadata.size;
  }
  for (const LaunchPreview& preview : entries) entry_rows.push_back(entry_row(contents, *preview.entry));
  return concat(contents.name, ": ", count_text(entries.size(), "entry", "entries"), ", ",
                count_text(images.size(), "image"), " of ", bytes, " bytes in all, ",
                count_text(contents.tuning.size(), "tuning record"),
                contents.shard ? concat("\nshard ", contents.shard->number(), " of ", contents.shard->count()) : "",
                "\narchitectures: ", join(contents.architectures, " "), "\nneeds: ", needs_text(contents), '\n',
                section("tools", tools, ""), section("images", images, ""),
                section("entries", entries.empty() ? Rows() : entry_rows, ""));
}

std::string entry_text(const Contents& contents, const LaunchPreview& preview) {
  const Entry& entry = *preview.entry;
  const schema::EntryT& metadata = entry.metadata;
  Rows arguments, requirements, scratch, steps, terms, images;
  for (const auto& argument : metadata.arguments) arguments.push_back(argument_row(metadata, *argument));
  for (const auto& requirement : metadata.requirements) requirements.push_back({requirement->text});
  for (const auto& [name, bytes] : preview.scratch) scratch.push_back({name, quantity_text(bytes)});
  for (const StepPreview& step : preview.steps) add_step_rows(contents, entry, step, steps);
  for (const auto& [name, expression] : preview.terms) terms.push_back({name, expression});
  if (steps.empty()) steps.push_back({"none"});
  for (const std::string& name : entry.image_names()) images.push_back(image_row(contents.images.at(name).metadata));
  const Rows facts{{"family:", concat(metadata.family, ", version ", metadata.version,
                                      metadata.summary.empty() ? "" : ": ", metadata.summary)},
                   {"entry name:", metadata.entry_name},
                   {"parameters:", parameters_text(metadata)},
                   {"profile:", concat(metadata.profile_name, ", fingerprint ", hex(metadata.shape_fingerprint))}};
  return concat(metadata.target, '\n', table_text(facts, "  "), section("arguments", arguments, "  "),
                structs_text(metadata), section("requires", requirements, "  "),
                section("scratch bytes", scratch, "  "), section("steps", steps, "  "), section("where", terms, "  "),
                section("images", images, "  "));
}

}  // namespace accy::generator
