#include "compile/emulated.hpp"

#include "compile/cuda.hpp"
#include "lower/tables.hpp"
#include "support/lists.hpp"
#include "support/resources.hpp"
#include "vectorize/translate.hpp"

namespace accy::generator {
namespace {

// Registers hold bits of any type, and no floating-point operation traps or sets errno.
const std::vector<std::string> kEmulatorFlags{"-O3", "-DNDEBUG", "-fno-strict-aliasing", "-fno-math-errno",
                                              "-fno-trapping-math"};

Job emulator_job(const HostBackend& host, std::string description) {
  Job job = host.job(std::move(description), kEmulatorFlags);
  const std::string resources = job.links.add(resource_folder());
  job.arguments.insert(job.arguments.end(),
                       {concat("-I", resources, "/include"), concat("-I", resources, "/emulator/include"),
                        concat("-I", resources, "/emulator"), "unit.cpp"});
  return job;
}

// As one unit, which takes about half the time.
std::string runtime_object(const HostBackend& host) {
  std::set<std::string> files;
  for (const fs::directory_entry& file : fs::directory_iterator(resource_folder() / "emulator")) {
    if (file.path().extension() == ".cpp") files.insert(file.path().filename());
  }
  Job job = emulator_job(host, "compiling the emulator");
  for (const std::string& file : files) job.inputs["unit.cpp"] += concat("#include <", file, ">\n");
  return host.object(job);
}

// In the order in which the loader describes them: the parameters, then the members of the structs that it fills in.
std::vector<lower::BufferPlace> buffer_places(const Use& use) {
  std::vector<lower::BufferPlace> places;
  size_t next_member = use.passed.size();
  for (size_t i = 0; i < use.passed.size(); ++i) {
    if (use.passed[i].is_pointer) places.push_back({i, 0, i});
    for (const MemberValue& member : use.passed[i].members) {
      if (member.value.kind == Value::Kind::Buffer) places.push_back({i, member.byte_offset, next_member});
      next_member += member.value.members ? member.value.members->size() : 1;
    }
  }
  return places;
}

// A place counts as a buffer's only if every step passes one there.
std::vector<lower::BufferPlace> buffer_places(const std::vector<const Use*>& uses) {
  std::vector<lower::BufferPlace> common = buffer_places(*uses[0]);
  for (const Use* use : uses)
    std::erase_if(common, [own = buffer_places(*use)](const auto& it) { return std::ranges::count(own, it) == 0; });
  return common;
}

std::string exported(const std::string& name, const std::string& call) {
  return concat("extern \"C\" __attribute__((visibility(\"default\"))) int ", host_symbol(name),
                "(const accy_host_call* call) { return ", call, "; }\n");
}

std::string entry_point(const std::string& name, const std::vector<std::string>& translations) {
  std::string code, list;
  for (size_t i = 0; i < translations.size(); ++i) {
    code += concat("namespace variant_", i, " {\n", translations[i], "}\n");
    list += concat("variant_", i, "::translation, ");
  }
  return concat(code, "static const Translation translations[] = {", list, "{}};\n",
                exported(name, concat("launch(kernel, {translations, ", translations.size(), "}, *call)")));
}

}  // namespace

struct EmulatorBackend::Lowered {
  std::string tables;                            // and the functions of copy steps
  std::map<std::string, lower::Kernel> kernels;  // by the name of their uses; the tables have them in this order
  std::vector<std::string> line_directives;      // by place, for a debugger; else empty
  std::vector<schema::ToolT> tools;
  std::set<std::string> names;  // of the uses
};

EmulatorBackend::EmulatorBackend(const HostBackend& host, Architecture architecture)
    : host_(host),
      architecture_(std::move(architecture)),
      runtime_(std::async(std::launch::deferred, runtime_object, std::cref(host))) {}

EmulatorBackend::Lowered EmulatorBackend::lower(const Module& module, ModulePtx code) const {
  const ptx::Module parsed(std::move(code.text));
  std::set<std::string_view> toolkit_files;
  for (const auto& [number, file] : parsed.files) {
    if (file.starts_with(kToolkitFile)) toolkit_files.insert(file);
  }
  lower::Program program(parsed, toolkit_files, host_.is_debug());
  Lowered lowered{.tools = code.tools};
  std::string copies;
  for (const auto& [name, uses] : module.uses) {
    const std::string& own = code.symbols.at(name);
    lowered.names.insert(name);
    if (uses[0]->kind == schema::StepKind::Copy) {
      const uint32_t index = program.index_of(parsed.variables.at(own));
      copies += exported(name, concat("copy_to_variable(module.variables[", index, "], *call)"));
      continue;
    }
    const auto kernel = parsed.functions.find(own);
    if (kernel == parsed.functions.end() || !kernel->second.is_kernel || kernel->second.text.empty())
      fail_at(uses[0]->place, name, " is not a __global__ function with a body");
    try {
      lowered.kernels[name] = program.lower_kernel(kernel->second, buffer_places(uses));
    } catch (const lower::Unsupported& unsupported) {
      fail_at(
          uses[0]->place, name, " cannot run on the CPU. ", unsupported.text,
          ".\nGive its step or family `architectures` that name GPUs alone, or give the family native `cpu` code and "
          "build it without `emulator`.");
    }
  }
  lowered.tables = lower::module_tables(program, architecture_.capability);
  size_t index = 0;
  for (const auto& [name, kernel] : lowered.kernels)
    lowered.tables += concat("namespace kernel_", index++, " {\n", lower::kernel_tables(kernel), "}\n");
  lowered.tables += copies;
  for (const auto& [file, line] : program.lines) {
    if (host_.is_debug())
      lowered.line_directives.push_back(line != 0 ? concat("#line ", line, " \"", file, "\"\n") : "");
  }
  return lowered;
}

Image EmulatorBackend::image(const Module& module, const Lowered& lowered, const CpuLevel* level,
                             std::vector<std::string>& remarks) const {
  std::string code;
  size_t index = 0;
  for (const auto& [name, kernel] : lowered.kernels) {
    std::set<vectorize::BlockSize> block_sizes;
    for (const Use* use : module.uses.at(name)) block_sizes.insert(use->block);
    vectorize::Translations translations;
    if (level != nullptr)
      translations = vectorize::translate(kernel, block_sizes, level->vector_bytes / 4, lowered.line_directives);
    if (!translations.obstacle.empty())
      remarks.push_back(concat(name, " is interpreted on cpu (", level->name(), "), because ", translations.obstacle));
    code += concat("namespace kernel_", index++, " {\n", entry_point(name, translations.texts), "}\n");
  }

  const std::string& family = module.family().name;
  Job job = emulator_job(host_, concat("compiling ", family, " for ",
                                       level != nullptr ? concat("cpu (", level->name(), ')') : "the emulator"));
  job.arguments.emplace_back("-w");
  job.inputs["unit.cpp"] = concat("#include <accy/emulator/", level != nullptr ? "translated" : "program",
                                  ".hpp>\nusing namespace accy::emulator;\n", lowered.tables, code);
  job.inputs[job.arguments.emplace_back("runtime.o")] = std::shared_future(runtime_).get();
  Image linked = host_.shared_object(job, level != nullptr ? *level : host_.baseline());
  linked.metadata.architectures = {architecture_.name()};
  return named_image(concat(family, '-', level != nullptr ? level->name() : "emulator"), std::move(linked));
}

std::vector<Work> EmulatorBackend::images(const Module& module, bool for_emulator, bool for_cpu,
                                          const PtxMaker& make_ptx) {
  const std::shared_future<Lowered> lowered = std::async(std::launch::deferred, [=, this, &module] {
    const Module own = module.only([&](const Use& use) {
      return (for_emulator && use.restriction.admits({Architecture::Kind::Emulator})) ||
             (for_cpu && use.restriction.admits({Architecture::Kind::Cpu}));
    });
    return lower(own, make_ptx(own));
  });
  std::vector<Work> works;
  const auto add = [&](CompiledModule::Kind kind, const std::vector<const CpuLevel*>& levels) {
    const auto made = std::make_shared<std::vector<Image>>(levels.size());
    const auto remarks = std::make_shared<std::vector<std::vector<std::string>>>(levels.size());
    Work& work = works.emplace_back();
    for (size_t i = 0; i < levels.size(); ++i)
      work.parts.emplace_back(
          [=, this, &module] { (*made)[i] = image(module, lowered.get(), levels[i], (*remarks)[i]); });
    work.finish = [=, this, &module] {
      CompiledModule result = host_.result(module, kind, std::move(*made));
      std::erase_if(result.symbols, [&](const auto& it) { return !lowered.get().names.contains(it.first); });
      std::ranges::copy(lowered.get().tools, std::back_inserter(result.tools));
      for (const auto& some : *remarks) result.remarks.insert(result.remarks.end(), some.begin(), some.end());
      return result;
    };
  };
  if (for_emulator) add(CompiledModule::Kind::Interpreted, {nullptr});
  if (for_cpu) add(CompiledModule::Kind::Translated, mapped(host_.levels(), [](const CpuLevel& it) { return &it; }));
  works.at(0).preparations.emplace_back([=] { lowered.get(); });
  if (!has_started_runtime_) works[0].preparations.emplace_back([object = runtime_] { object.get(); });
  has_started_runtime_ = true;
  return works;
}

}  // namespace accy::generator
