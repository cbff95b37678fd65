#include "compile/compiler.hpp"

#include <iostream>

#include "bundle/struct_layout.hpp"
#include "compile/overlap.hpp"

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
      wants_cpu_(architectures.contains({Architecture::Kind::Cpu})),
      wants_emulator_(architectures.contains({Architecture::Kind::Emulator})),
      cache_(cache_folder(options)),
      runner_(cache_, options.verbose) {
  if (std::ranges::none_of(architectures, [](const auto& each) { return each.first.is_cuda(); })) return;
  problems.attempt([&] {
    CudaToolkit toolkit = CudaToolkit::find(options.cuda_root);
    toolkit.check(architectures, problems);
    cuda_.emplace(std::move(toolkit), options.host_compiler, architectures, runner_);
  });
}

const HostBackend& Compiler::host() {
  return host_ ? *host_ : host_.emplace(HostCompiler::find(options_.host_compiler, options_.host_options), runner_);
}

Layout Compiler::layout_of(const Family& family, const StructType& type) {
  return layouts_.get(&type, [&] {
    if (!cuda_) return host().layout_of(family, type);
    Layout layout = cuda_->layout_of(family, type);
    // Only the host's compiler sees the header as the application does, with no __CUDA_ARCH__.
    if (read_file(family.folder() / type.header).find("__CUDA_ARCH__") != std::string::npos) {
      refuse_difference(family, type, host().layout_of(family, type), layout);
    }
    return layout;
  });
}

std::vector<int64_t> Compiler::values_of(const Family& family, const std::vector<ConstantValue>& constants) {
  std::vector<std::string> texts;
  std::ranges::transform(constants, std::back_inserter(texts), &ConstantValue::cpp);
  return values_.get({&family, texts},
                     [&] { return cuda_ ? cuda_->values_of(family, constants) : host().values_of(family, constants); });
}

void Compiler::check_has_code(const std::vector<EntryCode>& entries) const {
  std::set<std::string> noted;
  for (const EntryCode& entry : entries) {
    const Family& family = *entry.families[0];
    if (!wants_cpu_ || family.native || family.cpu_is_emulated || !noted.insert(family.name).second) continue;
    const std::string cause = concat(family.name, " has no `cpu` key in ", family.file.string());
    if (!cuda_ && !wants_emulator_) fail(cause, ", and cpu is the only architecture. Add `cpu: emulated`.");
    std::cerr << "note: " << cause << ", so it gets no cpu image\n";
  }
}

// The application sees a struct's header alone, and a kernel sees it after the family's macros and source.
void Compiler::compare_layouts(const Module& module, Work& work) {
  if (module.structs.empty()) return;
  const HostBackend* backend = cuda_ ? nullptr : &host();
  work.parts.emplace_back([this, &module, backend] {
    for (const auto& [name, alone] : module.structs) {
      const StructType& type = module.family().types.at(name);
      const Layout here = cuda_ ? cuda_->layout_in(module, type) : backend->layout_in(module, type);
      refuse_difference(module.family(), type, *alone, here);
    }
  });
}

Compilation Compiler::compile(const std::vector<EntryCode>& entries, Shard shard) {
  check_has_code(entries);
  std::vector<Member> kernels, functions;
  for (const EntryCode& entry : entries) {
    for (size_t set = 0; set < entry.kernels.size(); ++set) kernels.push_back({&entry, &entry.kernels[set], set});
    if (entry.native && wants_cpu_) functions.push_back({&entry, &*entry.native});
  }
  Compilation compilation{{}, group_into_modules(kernels), group_into_modules(functions)};
  const std::set<const EntryCode*> own_entries = entries_of(shard, compilation.kernel_modules);
  compilation.entries.assign(own_entries.begin(), own_entries.end());
  const auto is_own = [&](const Member& member) { return own_entries.contains(member.entry); };
  const auto needs_emulation = [&](const Member& member) {
    return is_own(member) && (wants_emulator_ || (wants_cpu_ && member.entry->families[0]->cpu_is_emulated));
  };

  // The host compiler is the slowest, so its work starts first and short jobs fill in at the end.
  std::vector<Work> work;
  for (const Module& module : compilation.native_modules) {
    if (std::ranges::any_of(module.members, is_own)) work.push_back(host().native(module, options_.cpu_levels));
  }
  for (const Module& module : compilation.kernel_modules) {
    if (std::ranges::none_of(module.members, needs_emulation)) continue;
    work.push_back(host().emulated(module));
    if (!cuda_) compare_layouts(module, work.back());
  }
  for (const Module& module : compilation.kernel_modules) {
    if (!cuda_ || std::ranges::none_of(module.members, is_own)) continue;
    work.push_back(cuda_->fatbin(module));
    compare_layouts(module, work.back());
  }
  compilation.results = run_work(std::move(work), options_.jobs);
  check_overlaps(compilation.entries, compilation.results);
  return compilation;
}

}  // namespace accy::generator
