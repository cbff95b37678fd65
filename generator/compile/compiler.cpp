#include "compile/compiler.hpp"

#include <iostream>

#include "bundle/struct_layout.hpp"
#include "compile/debug_info.hpp"
#include "compile/overlap.hpp"
#include "compile/ready_code.hpp"
#include "compile/sources.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

fs::path cache_folder(const CompileOptions& options) {
  if (options.no_cache) return {};
  return options.cache_dir.empty() ? Cache::default_folder() : fs::path(options.cache_dir);
}

void refuse_difference(const Family& family, const StructType& type, const Layout& alone, const Layout& in_kernels) {
  const std::string change = first_difference(alone.fields, in_kernels.fields);
  if (change.empty()) return;
  fail_at(type.place, type.cpp_name,
          " differs between its header alone, as the application sees it, and the kernels of ", family.name, ": ",
          change,
          ". Keep `defines`, other macros and __CUDA_ARCH__ out of it, and declare one struct for each variant.");
}

std::vector<Architecture> gpus_among(std::vector<Architecture> architectures) {
  std::erase_if(architectures, [](const Architecture& each) { return !each.is_cuda(); });
  return architectures;
}

// An entry goes with the module of its first image set. The shard also compiles any other module that the entry needs.
std::set<const EntryCode*> entries_of(Shard shard, const std::vector<Module>& modules) {
  std::set<const EntryCode*> entries;
  size_t turn = 0;
  for (const Module& module : modules) {
    std::vector<const EntryCode*> led;
    for (const Member& member : module.members) {
      if (member.image_set == 0) led.push_back(member.entry);
    }
    if (!led.empty() && turn++ % shard.count == shard.index) entries.insert(led.begin(), led.end());
  }
  return entries;
}

}  // namespace

Compiler::Compiler(const CompileOptions& options, const Architectures& architectures, Problems& problems)
    : options_(options),
      wants_emulator_(architectures.contains({Architecture::Kind::Emulator})),
      wants_gpu_(std::ranges::any_of(architectures, [](const auto& each) { return each.first.is_cuda(); })),
      architectures_(architectures),
      emulated_(Architecture::parse(options.emulate, {})),
      cache_(cache_folder(options)),
      runner_(cache_, options.verbose) {
  if (wants_gpu_) problems.attempt([&] { cuda_tools().toolkit().check(architectures_, problems); });
}

const CudaBackend& Compiler::cuda() {
  if (cuda_) return *cuda_;
  return cuda_.emplace(CudaTools(CudaToolkit::find(options_.cuda_root), options_.host_compiler, runner_),
                       options_.debug);
}

const HostBackend& Compiler::host() {
  return host_ ? *host_
               : host_.emplace(HostCompiler::find(options_.host_compiler, options_.host_options), options_.cpu_levels,
                               options_.debug, runner_);
}

// If a GPU's toolkit is missing, that has been reported, and the host's compiler lets other problems be found too.
bool Compiler::compiles_as_cuda(const Family& family) const {
  return wants_gpu_ ? cuda_.has_value() : !family.is_ready_code && (wants_emulator_ || family.cpu_is_emulated);
}

std::vector<Architecture> Compiler::probed(const std::set<Restriction>& restrictions) const {
  std::vector<Architecture> gpus = gpus_among(architectures_for(restrictions, architectures_));
  std::ranges::stable_sort(gpus, {}, &Architecture::capability);
  return gpus.empty() ? std::vector{emulated_} : gpus;
}

std::string Compiler::probe_headers(const Family& family, const std::function<Unit(Dialect)>& make_unit) {
  return compiles_as_cuda(family) ? cuda().tools().probe(make_unit(Dialect::Cuda), probed({Restriction{}}).front())
                                  : host().probe(make_unit(Dialect::HostProbe));
}

Layout Compiler::layout_of(const Family& family, const StructType& type) {
  return layouts_.get(&type, [&] {
    const auto make_unit = [&](Dialect dialect) { return layout_unit(family, type, dialect); };
    Layout layout = read_layout(probe_headers(family, make_unit));
    // Only the host's compiler sees the header as the application does, with no __CUDA_ARCH__.
    if (compiles_as_cuda(family) &&
        read_file(family.folder() / type.header).find("__CUDA_ARCH__") != std::string::npos) {
      const std::string alone = host().probe(make_unit(Dialect::HostProbe), cuda().tools().toolkit().include_folder);
      refuse_difference(family, type, read_layout(alone), layout);
    }
    return layout;
  });
}

std::vector<int64_t> Compiler::values_of(const Family& family, const std::vector<ConstantValue>& constants) {
  return values_.get({&family, mapped(constants, &ConstantValue::cpp)}, [&] {
    return read_constants(
        probe_headers(family, [&](Dialect dialect) { return constants_unit(family, constants, dialect); }));
  });
}

Layout Compiler::layout_in_source(const Recipe& recipe, const Use& use, const StructType& type) {
  const std::string function = recipe.sources.size() > 1 ? use.name : "";
  return source_layouts_.get(join({key_of(recipe), function, type.cpp_name}, " "), [&] {
    Module module{.recipe = recipe, .uses = {{use.name, {&use}}}};
    if (use.kind == schema::StepKind::Native)
      return read_layout(host().probe(layout_unit(module, type, Dialect::Native)));
    const Architecture gpu = probed({use.restriction}).back();
    const std::vector<Module> parts = split_by_source(module, cuda().tools(), gpu.cuda_version());
    const Module& home = *std::ranges::find_if(parts, [](const Module& part) { return !part.uses.empty(); });
    return read_layout(cuda().tools().probe(layout_unit(home, type, Dialect::Cuda), gpu));
  });
}

bool Compiler::wants(const Recipe& recipe, Architecture::Kind host) const {
  return architectures_.contains({host}) &&
         std::ranges::any_of(recipe.restrictions, [&](const Restriction& each) { return each.admits({host}); });
}

void Compiler::check_has_code(const std::vector<EntryCode>& entries) const {
  std::set<std::string> noted;
  for (const EntryCode& entry : entries) {
    const Family& family = *entry.families[0];
    if (family.native || family.cpu_is_emulated || !wants(entry.kernels[0].recipe, Architecture::Kind::Cpu) ||
        !noted.insert(family.name).second)
      continue;
    const std::string cause = concat(family.name, " has no `cpu` key in ", family.file.string());
    if (!wants_gpu_ && !wants_emulator_) fail(cause, ", and cpu is the only architecture. Add `cpu: emulated`.");
    std::cerr << "note: " << cause << ", so it gets no cpu image\n";
  }
}

// The application sees a struct's header alone, and a kernel sees it after the family's macros and source. The two
// are for the oldest and the newest GPU, so that they differ if __CUDA_ARCH__ shapes the struct.
void Compiler::compare_layouts(const Module& module, Work& work) {
  if (module.structs.empty()) return;
  if (module.family().is_ready_code) {
    probe_headers(module.family(), [&](Dialect dialect) { return members_unit(module, dialect); });
    return;
  }
  work.parts.emplace_back([this, &module, gpu = probed(module.recipe.restrictions).back()] {
    for (const Module& part : split_by_source(module, cuda_->tools(), gpu.cuda_version())) {
      for (const auto& [name, passed] : part.structs) {
        if (passed->type.header.empty()) continue;
        const Layout here = read_layout(cuda_->tools().probe(layout_unit(part, passed->type, Dialect::Cuda), gpu));
        refuse_difference(module.family(), passed->type, passed->layout, here);
      }
    }
  });
}

void Compiler::add_host_work(const Module& module, bool for_cpu, std::vector<Work>& work) {
  const Family& family = module.family();
  EmulatorBackend::PtxMaker make_ptx;
  if (family.is_ready_code) {
    const auto ready = std::make_shared<const ReadyCode>(module);
    const ReadyFile* file = ready->for_host(emulated_);
    if (file == nullptr) {
      const std::string cause = concat(family.name, " has only cubins, and the CPU runs PTX");
      const auto is_for = [&](Architecture::Kind host) {
        return wants(module.recipe, host) &&
               !module.only([&](const Use& use) { return use.restriction.admits({host}); }).uses.empty();
      };
      if (family.cpu_is_emulated && is_for(Architecture::Kind::Cpu))
        fail_at(family.sources[0].path.place, cause, ". List a .ptx file too, or remove `cpu: emulated`.");
      if ((for_cpu && is_for(Architecture::Kind::Cpu)) || is_for(Architecture::Kind::Emulator))
        ready->report_gap(cause);
      return;
    }
    make_ptx = [ready, file](const Module& own) { return file->ptx_of(own); };
  } else {
    make_ptx = [this, &backend = cuda()](const Module& own) { return backend.emulated_ptx(own, emulated_); };
  }
  if (!emulator_) emulator_.emplace(host(), emulated_);
  const bool for_emulator = wants(module.recipe, Architecture::Kind::Emulator);
  std::ranges::move(emulator_->images(module, for_emulator, for_cpu, make_ptx), std::back_inserter(work));
  if (!wants_gpu_) compare_layouts(module, work.back());
}

void Compiler::add_gpu_work(const Module& module, std::vector<Work>& work) {
  const std::vector<Architecture> gpus = gpus_among(architectures_for(module.recipe.restrictions, architectures_));
  Architectures added;
  for (const Architecture& gpu : gpus) {
    if (!architectures_.contains(gpu)) added.emplace(gpu, module.family().place);
  }
  if (!added.empty()) {
    Problems problems;
    cuda_->tools().toolkit().check(added, problems);
    problems.fail_if_any();
  }
  if (std::optional<Work> fatbin = cuda_->fatbin(module, gpus))
    compare_layouts(module, work.emplace_back(std::move(*fatbin)));
}

Compilation Compiler::compile(const std::vector<EntryCode>& entries, Shard shard) {
  check_has_code(entries);
  const auto emulates_cpu = [&](const Member& member) {
    return member.entry->families[0]->cpu_is_emulated && wants(member.code->recipe, Architecture::Kind::Cpu);
  };
  std::vector<Member> kernels, on_host, functions;
  for (const EntryCode& entry : entries) {
    for (size_t set = 0; set < entry.kernels.size(); ++set) {
      const Member& member = kernels.emplace_back(Member{&entry, &entry.kernels[set], set});
      if (emulates_cpu(member) || wants(member.code->recipe, Architecture::Kind::Emulator)) on_host.push_back(member);
    }
    if (entry.native && wants(entry.native->recipe, Architecture::Kind::Cpu))
      functions.push_back({&entry, &*entry.native});
  }
  Compilation compilation{{}, group_into_modules(kernels), group_into_modules(on_host), group_into_modules(functions)};
  const std::set<const EntryCode*> own_entries = entries_of(shard, compilation.kernel_modules);
  compilation.entries.assign(own_entries.begin(), own_entries.end());
  const auto is_needed = [&](const Module& module) {
    return std::ranges::any_of(module.members,
                               [&](const Member& member) { return own_entries.contains(member.entry); });
  };

  // The host compiler is the slowest, so its work starts first and short jobs fill in at the end.
  std::vector<Work> work;
  for (const Module& module : compilation.native_modules) {
    if (is_needed(module)) work.push_back(host().native(module));
  }
  for (const Module& module : compilation.host_modules) {
    if (is_needed(module)) add_host_work(module, std::ranges::any_of(module.members, emulates_cpu), work);
  }
  for (const Module& module : compilation.kernel_modules) {
    if (wants_gpu_ && is_needed(module)) add_gpu_work(module, work);
  }
  compilation.results = run_work(std::move(work), options_.jobs);
  check_overlaps(compilation.entries, compilation.results);
  for (const CompiledModule& result : compilation.results) {
    for (const std::string& remark : result.remarks) std::cerr << (options_.verbose ? remark + '\n' : "");
  }
  return compilation;
}

}  // namespace accy::generator
