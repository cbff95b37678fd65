#include "compile/attach.hpp"

#include <accy/accy.h>

namespace accy::generator {
namespace {

using Kind = CompiledModule::Kind;

void attach_symbols(const CompiledModule& compiled, const Code& code, schema::EntryT& entry) {
  const schema::PlanT& plan = compiled.kind == Kind::Native ? *entry.native : *entry.kernels;
  for (const Use& use : code.uses) {
    schema::StepT& step = *plan.steps.at(use.step);
    if (!compiled.symbols.contains(use.name)) continue;
    const Symbol& symbol = compiled.symbols.at(use.name);
    (compiled.kind == Kind::Fatbin ? step.symbol : step.host_symbol) = symbol.name;
    if (compiled.kind == Kind::Fatbin) step.usage = symbol.usage;
  }
}

void attach_images(const CompiledModule& compiled, const Member& member, Entry& entry) {
  ImageSet& set = entry.image_set(member.image_set);
  const auto names = mapped(compiled.images, [](const Image& image) { return image.metadata.name; });
  // A module can be translated for another of its members alone.
  if (compiled.kind == Kind::Translated && !member.entry->families[0]->cpu_is_emulated) return;

  if (compiled.kind == Kind::Fatbin) set.cuda_image = names[0];
  if (compiled.kind == Kind::Interpreted) set.emulator_image = names[0];
  if (compiled.kind == Kind::Native || compiled.kind == Kind::Translated) set.cpu_images = names;
  attach_symbols(compiled, *member.code, entry.metadata);
}

}  // namespace

void attach_code(Compilation compilation, Contents& contents) {
  std::map<std::string, Entry> own;
  for (const EntryCode* entry : compilation.entries) own.insert(contents.entries.extract(entry->target));
  contents.entries = std::move(own);

  contents.tools["accy"] = tool_record("accy", accy_version(), {});
  for (CompiledModule& compiled : compilation.results) {
    for (const Member& member : compiled.module->members) {
      const auto entry = contents.entries.find(member.entry->target);
      if (entry != contents.entries.end()) attach_images(compiled, member, entry->second);
    }
    for (const schema::ToolT& tool : compiled.tools) contents.tools[tool.name] = tool;
    for (Image& image : compiled.images) {
      const std::string name = image.metadata.name;
      contents.images[name] = std::move(image);
    }
  }
}

}  // namespace accy::generator
