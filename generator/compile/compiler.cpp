#include "compile/compiler.hpp"

#include <accy/accy.h>

#include <iostream>

#include "bundle/struct_layout.hpp"

namespace accy::generator {
namespace {

fs::path cache_folder(const BuildOptions& options) {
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
std::set<const Entry*> entries_of(Shard shard, const std::vector<Module>& modules) {
  std::set<const Entry*> entries;
  size_t turn = 0;
  for (const Module& module : modules) {
    std::vector<const Entry*> led;
    for (const Member& member : module.members) {
      if (member.images == member.entry) led.push_back(member.entry);
    }
    if (!led.empty() && turn++ % shard.count == shard.index) entries.insert(led.begin(), led.end());
  }
  return entries;
}

}  // namespace

Compiler::Compiler(const BuildOptions& options, const Architectures& architectures, Contents& contents,
                   Problems& problems)
    : options_(options),
      contents_(contents),
      wants_cpu_(architectures.contains({Architecture::Kind::Cpu})),
      wants_emulator_(architectures.contains({Architecture::Kind::Emulator})),
      cache_(cache_folder(options)),
      runner_(cache_, options.verbose),
      images_(contents) {
  images_.credit("accy", accy_version(), {});
  if (std::ranges::none_of(architectures, [](const auto& each) { return each.first.is_cuda(); })) return;
  problems.attempt([&] {
    CudaToolkit toolkit = CudaToolkit::find(options.cuda_root);
    toolkit.check(architectures, problems);
    cuda_.emplace(std::move(toolkit), options.host_compiler, architectures, runner_, images_);
  });
}

const HostBackend& Compiler::host() {
  return host_ ? *host_
               : host_.emplace(HostCompiler::find(options_.host_compiler, options_.host_options), runner_, images_);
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

void Compiler::check_has_code(const std::vector<Pending>& entries) const {
  std::set<std::string> noted;
  for (const Pending& pending : entries) {
    const Family& family = *pending.derived->families[0];
    if (!wants_cpu_ || family.native || family.cpu_is_emulated || !noted.insert(family.name).second) continue;
    const std::string cause = concat(family.name, " has no `cpu` key in ", family.file.string());
    if (!cuda_ && !wants_emulator_) fail(cause, ", and cpu is the only architecture. Add `cpu: emulated`.");
    std::cerr << "note: " << cause << ", so it gets no cpu image\n";
  }
}

// The application sees a struct's header alone, and a kernel sees it after the family's macros and source.
Work Compiler::compare_layouts(const Module& module) {
  const HostBackend* backend = cuda_ ? nullptr : &host();
  const auto compare = [this, &module, backend] {
    for (const auto& [name, alone] : module.structs) {
      const StructType& type = module.family().types.at(name);
      const Layout here = cuda_ ? cuda_->layout_in(module, type) : backend->layout_in(module, type);
      refuse_difference(module.family(), type, *alone, here);
    }
  };
  return {{compare}, [] {}};
}

void Compiler::compile(const std::vector<Pending>& entries, Shard shard) {
  check_has_code(entries);
  std::vector<Member> kernels, functions;
  for (const auto& [entry, derived] : entries) {
    const bool runs_on_cpu = wants_cpu_ && derived->families[0]->cpu_is_emulated;
    for (size_t set = 0; set < derived->kernels.size(); ++set) {
      kernels.push_back({entry, &derived->kernels[set], &entry->image_set(set), runs_on_cpu});
    }
    if (derived->native && wants_cpu_) functions.push_back({entry, &*derived->native, entry});
  }
  const std::vector<Module> modules = group_into_modules(kernels), native_modules = group_into_modules(functions);
  const std::set<const Entry*> own_entries = entries_of(shard, modules);
  const auto is_own = [&](const Module& module) {
    return std::ranges::any_of(module.members,
                               [&](const Member& member) { return own_entries.contains(member.entry); });
  };

  // The host compiler is the slowest, so its work starts first and short jobs fill in at the end.
  std::vector<Work> work;
  const auto is_emulated = [&](const Module& module) {
    return wants_emulator_ || std::ranges::any_of(module.members, &Member::runs_on_cpu);
  };
  for (const Module& module : native_modules) {
    if (is_own(module)) work.push_back(host().native(module));
  }
  for (const Module& module : modules) {
    if (is_own(module) && is_emulated(module)) work.push_back(host().emulated(module, wants_emulator_));
  }
  OverlapCheck overlaps(kernels);
  for (const Module& module : modules) {
    if (!is_own(module)) continue;
    if (cuda_) work.push_back(cuda_->fatbin(module, overlaps));
    if (!module.structs.empty() && (cuda_ || is_emulated(module))) work.push_back(compare_layouts(module));
  }
  run_work(std::move(work), options_.jobs);
  overlaps.run();
  std::erase_if(contents_.entries, [&](const auto& each) { return !own_entries.contains(&each.second); });
}

}  // namespace accy::generator
