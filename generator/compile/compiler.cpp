#include "compile/compiler.hpp"

#include <accy/accy.h>

#include <iostream>

namespace accy::generator {
namespace {

fs::path cache_folder(const BuildOptions& options) {
  if (options.no_cache) return {};
  return options.cache_dir.empty() ? Cache::default_folder() : fs::path(options.cache_dir);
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
    cuda_.emplace(std::move(toolkit), architectures, runner_, images_);
  });
}

const HostBackend& Compiler::host() {
  return host_ ? *host_
               : host_.emplace(HostCompiler::find(options_.host_compiler, options_.host_options), runner_, images_);
}

Layout Compiler::layout_of(const Family& family, const StructType& type) {
  return layouts_.get(&type, [&] { return cuda_ ? cuda_->layout_of(family, type) : host().layout_of(family, type); });
}

void Compiler::check_has_code(const std::vector<Module>& modules) const {
  std::set<std::string> noted;
  for (const Module& module : modules) {
    const Family& family = module.family();
    if (!wants_cpu_ || family.native || family.cpu_is_emulated || !noted.insert(family.name).second) continue;
    const std::string cause = concat(family.name, " has no `cpu` key in ", family.file.string());
    if (!cuda_ && !wants_emulator_) fail(cause, ", and cpu is the only architecture. Add `cpu: emulated`.");
    std::cerr << "note: " << cause << ", so it gets no cpu image\n";
  }
}

void Compiler::compile(const std::vector<Pending>& entries, Shard shard) {
  std::vector<std::pair<Entry*, const Code*>> kernels, functions;
  for (const auto& [entry, derived] : entries) {
    kernels.emplace_back(entry, &derived->kernels);
    if (derived->native && wants_cpu_) functions.emplace_back(entry, &*derived->native);
  }
  const std::vector<Module> modules = group_into_modules(kernels), native_modules = group_into_modules(functions);
  check_has_code(modules);

  std::vector<const Module*> own_modules;
  std::set<const Entry*> own_entries;
  for (size_t i = shard.index; i < modules.size(); i += shard.count) {
    own_modules.push_back(&modules[i]);
    own_entries.insert(modules[i].entries.begin(), modules[i].entries.end());
  }

  // The host compiler is the slowest, so its work starts first and short jobs fill in at the end.
  std::vector<Work> work;
  for (const Module& module : native_modules) {
    const auto is_own = [&](const Entry* entry) { return own_entries.contains(entry); };
    if (std::ranges::any_of(module.entries, is_own)) work.push_back(host().native(module));
  }
  for (const Module* module : own_modules) {
    const bool for_cpu = wants_cpu_ && module->family().cpu_is_emulated;
    if (for_cpu || wants_emulator_) work.push_back(host().emulated(*module, wants_emulator_, for_cpu));
  }
  for (const Module* module : own_modules) {
    if (cuda_) work.push_back(cuda_->fatbin(*module));
  }
  run_work(std::move(work), options_.jobs);
  std::erase_if(contents_.entries, [&](const auto& each) { return !own_entries.contains(&each.second); });
}

}  // namespace accy::generator
