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
      wants_gpu_(std::ranges::any_of(architectures, [](const auto& each) { return each.first.is_cuda(); })),
      architectures_(architectures),
      emulated_(Architecture::parse(options.emulate, {})),
      cache_(cache_folder(options)),
      runner_(cache_, options.verbose) {
  if (wants_gpu_) problems.attempt([&] { cuda(&problems); });
}

const CudaBackend& Compiler::cuda(Problems* problems) {
  if (cuda_) return *cuda_;
  CudaToolkit toolkit = CudaToolkit::find(options_.cuda_root);
  if (problems != nullptr) toolkit.check(architectures_, *problems);
  return cuda_.emplace(std::move(toolkit), options_.host_compiler, architectures_, emulated_, runner_);
}

const HostBackend& Compiler::host() {
  return host_ ? *host_
               : host_.emplace(HostCompiler::find(options_.host_compiler, options_.host_options), options_.cpu_levels,
                               runner_);
}

// If a GPU's toolkit is missing, that has been reported, and the host's compiler lets other problems be found too.
bool Compiler::compiles_as_cuda(const Family& family) const {
  return wants_gpu_ ? cuda_.has_value() : wants_emulator_ || family.cpu_is_emulated;
}

Layout Compiler::layout_of(const Family& family, const StructType& type) {
  return layouts_.get(&type, [&] {
    if (!compiles_as_cuda(family)) return host().layout_of(family, type, {});
    Layout layout = cuda().layout_of(family, type);
    // Only the host's compiler sees the header as the application does, with no __CUDA_ARCH__.
    if (read_file(family.folder() / type.header).find("__CUDA_ARCH__") != std::string::npos) {
      refuse_difference(family, type, host().layout_of(family, type, cuda().include_folder()), layout);
    }
    return layout;
  });
}

std::vector<int64_t> Compiler::values_of(const Family& family, const std::vector<ConstantValue>& constants) {
  std::vector<std::string> texts;
  std::ranges::transform(constants, std::back_inserter(texts), &ConstantValue::cpp);
  return values_.get({&family, texts}, [&] {
    return compiles_as_cuda(family) ? cuda().values_of(family, constants) : host().values_of(family, constants);
  });
}

void Compiler::check_has_code(const std::vector<EntryCode>& entries) const {
  std::set<std::string> noted;
  for (const EntryCode& entry : entries) {
    const Family& family = *entry.families[0];
    if (!wants_cpu_ || family.native || family.cpu_is_emulated || !noted.insert(family.name).second) continue;
    const std::string cause = concat(family.name, " has no `cpu` key in ", family.file.string());
    if (!wants_gpu_ && !wants_emulator_) fail(cause, ", and cpu is the only architecture. Add `cpu: emulated`.");
    std::cerr << "note: " << cause << ", so it gets no cpu image\n";
  }
}

// The application sees a struct's header alone, and a kernel sees it after the family's macros and source.
void Compiler::compare_layouts(const Module& module, Work& work) {
  if (module.structs.empty()) return;
  work.parts.emplace_back([this, &module] {
    for (const auto& [name, alone] : module.structs) {
      const StructType& type = module.family().types.at(name);
      const Layout here = cuda_->layout_in(module, type);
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
  const auto emulates_cpu = [&](const Member& member) {
    return is_own(member) && wants_cpu_ && member.entry->families[0]->cpu_is_emulated;
  };

  // The host compiler is the slowest, so its work starts first and short jobs fill in at the end.
  std::vector<Work> work;
  for (const Module& module : compilation.native_modules) {
    if (std::ranges::any_of(module.members, is_own)) work.push_back(host().native(module));
  }
  for (const Module& module : compilation.kernel_modules) {
    const bool for_emulator = wants_emulator_ && std::ranges::any_of(module.members, is_own);
    const bool for_cpu = std::ranges::any_of(module.members, emulates_cpu);
    if (!for_emulator && !for_cpu) continue;
    if (!emulator_) emulator_.emplace(cuda(), host(), emulated_);
    std::ranges::move(emulator_->images(module, for_emulator, for_cpu), std::back_inserter(work));
    if (!wants_gpu_) compare_layouts(module, work.back());
  }
  for (const Module& module : compilation.kernel_modules) {
    if (!wants_gpu_ || std::ranges::none_of(module.members, is_own)) continue;
    work.push_back(cuda_->fatbin(module));
    compare_layouts(module, work.back());
  }
  compilation.results = run_work(std::move(work), options_.jobs);
  check_overlaps(compilation.entries, compilation.results);
  for (const CompiledModule& result : compilation.results) {
    for (const std::string& remark : result.remarks) std::cerr << (options_.verbose ? remark + '\n' : "");
  }
  return compilation;
}

}  // namespace accy::generator
