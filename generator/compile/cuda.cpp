#include "compile/cuda.hpp"

#include "compile/overlap.hpp"
#include "compile/ready_code.hpp"
#include "compile/sources.hpp"
#include "ptx/accesses.hpp"
#include "ptx/link.hpp"
#include "ptx/outline.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

// Without its namespaces.
std::string plain_name(std::string_view symbol) { return split(ptx::source_name(symbol), ':').back(); }

// In a source that stands alone, an `extern __device__` variable quietly becomes a new one that holds zeros, with only
// a warning. That does no harm if no code reads it, or if a step copies to it.
void refuse_undefined_variables(const std::string& log, const ModulePtx& program, const Links& links) {
  constexpr std::string_view kBefore = "#20044-D: extern declaration of the entity ";
  if (log.find(kBefore) == std::string::npos) return;
  const ptx::Module module(program.text);
  std::set<std::string_view> read = symbols_used(module);
  for (const auto& [name, symbol] : program.symbols) read.erase(symbol);
  for (const std::string& warning : split(log, '\n')) {
    const size_t at = warning.find(kBefore);
    if (at == std::string::npos) continue;
    const std::string entity = split(warning.substr(at + kBefore.size()), ' ').at(0);
    if (std::ranges::count(read, split(entity, ':').back(), plain_name) == 0) continue;
    fail(links.resolve(warning.substr(0, warning.find(": warning"))), ": the kernels use ", entity,
         ", which is declared `extern` and not defined. List the file that defines it in `source`.");
  }
}

// Each source has its own copy of a static variable, and a step would fill only one.
void refuse_split_variables(const Module& module, const ModulePtx& linked) {
  for (const auto& [name, uses] : module.uses) {
    if (uses[0]->kind != schema::StepKind::Copy || linked.symbols.at(name).find('$') == std::string::npos) continue;
    const auto is_a_copy = [&](const ptx::Item& item) {
      return item.kind == ptx::Item::Variable && plain_name(item.names[0]) == plain_name(linked.symbols.at(name));
    };
    if (std::ranges::count_if(ptx::Outline(linked.text).items, is_a_copy) > 1) {
      fail_at(uses[0]->place, name,
              " is static, and the kernels use those of several sources, so one copy step cannot fill it");
    }
  }
}

std::string absolute_path(const std::string& name, const Links& links) {
  return fs::weakly_canonical(fs::absolute(links.real_path(name.starts_with("./") ? name.substr(2) : name)));
}

ReadyCode::Choices from_source(const std::vector<Architecture>& architectures) {
  ReadyCode::Choices choices;
  for (const Architecture& architecture : architectures) choices[architecture] = nullptr;
  return choices;
}

// `architecture` is the code's index in the image.
void add_symbols(const Module& module, const ModulePtx& code, const std::map<std::string, schema::Usage>& usage,
                 uint32_t architecture, CompiledModule& result) {
  for (const auto& [name, symbol] : code.symbols) {
    Symbol& known = result.symbols[name];
    if (!known.name.empty() && known.name != symbol)
      fail_at(module.uses.at(name)[0]->place, "the signature of ", name,
              " differs between architectures, as by __CUDA_ARCH__");
    known.name = symbol;
    if (usage.contains(symbol)) known.usage.push_back(on_architecture(architecture, usage.at(symbol)));
  }
}

std::unique_ptr<const ptx::Module> parsed_for_overlap(const Module& module, const ModulePtx& code) {
  if (code.text.empty())
    fail_at(module.family().place, "`overlap` is checked in PTX, so ", module.family().name,
            " cannot have it with a cubin");
  return std::make_unique<const ptx::Module>(code.text);
}

}  // namespace

// What one version, such as "90a", gives the fatbin. It serves both sm_90a and compute_90a.
struct CudaBackend::Slice {
  std::vector<Architecture> architectures;
  const ReadyFile* ready = nullptr;
  ModulePtx ptx;
  CudaTools::Cubin cubin;
};

ModulePtx CudaBackend::linked_ptx(const Module& module, const std::string& version, bool is_for_host) const {
  // With nothing to launch on this GPU, the source need not compile for it.
  const std::vector<Module> parts =
      module.uses.empty() ? std::vector{module} : split_by_source(module, tools_, version);
  ModulePtx linked;
  std::vector<ptx::Object> objects;
  std::vector<std::pair<std::string, Links>> logs;
  for (const Module& part : parts) {
    const Unit unit = module.uses.empty() ? options_unit(part) : module_unit(part, Dialect::Cuda);
    const bool adds_lines = (is_for_host || debug_) && !has_line_information(unit);
    CudaTools::Translation translation =
        tools_.translate(unit, version, std::vector<std::string>(adds_lines ? 1 : 0, "-lineinfo"),
                         parts.size() > 1 ? objects.size() + 1 : 0);
    // If ptxas can find the sources, it writes their time stamps into line information.
    const auto rename = [&](const std::string& name) {
      if (tools_.is_toolkit_file(unit, name))
        return is_for_host ? concat(kToolkitFile, fs::path(name).filename().string()) : name;
      return debug_ ? absolute_path(name, unit.links) : replace_all(name, "-link/", "-source/");
    };
    objects.push_back({part.recipe.sources[0], ptx::with_files_renamed(translation.ptx, rename)});
    auto symbol = translation.symbols.begin();
    for (const auto& [name, uses] : part.uses) objects.back().symbols[name] = *symbol++;
    linked.tools = {translation.tool};
    logs.emplace_back(std::move(translation.log), unit.links);
  }
  ptx::Object whole = ptx::link(std::move(objects));
  linked.text = std::move(whole.text);
  linked.symbols = std::move(whole.symbols);
  if (parts.size() == 1) refuse_undefined_variables(logs[0].first, linked, logs[0].second);
  if (parts.size() > 1) refuse_split_variables(module, linked);
  return linked;
}

ModulePtx CudaBackend::emulated_ptx(const Module& module, const Architecture& architecture) const {
  return linked_ptx(module, architecture.cuda_version(), true);
}

void CudaBackend::compile(const Module& module, const std::string& version, Slice& slice) const {
  const Module own = module.only([&](const Use& use) {
    return std::ranges::any_of(slice.architectures, [&](const Architecture& it) { return use.restriction.admits(it); });
  });
  if (slice.ready == nullptr) {
    slice.ptx = linked_ptx(own, version, false);
  } else if (slice.ready->is_cubin()) {
    slice.ptx.symbols = slice.ready->symbols_of(own);
    slice.cubin.bytes = slice.ready->bytes;
    return;
  } else {
    slice.ptx = slice.ready->ptx_of(own);
  }
  assemble(own, version, slice);
}

void CudaBackend::assemble(const Module& module, const std::string& version, Slice& slice) const {
  const Unit unit = options_unit(module);
  const bool adds_lines = debug_ && !has_line_information(unit);
  slice.cubin =
      tools_.assemble(unit, slice.ptx.text, version, std::vector<std::string>(adds_lines ? 1 : 0, "-lineinfo"));
  for (const auto& [name, uses] : module.uses) {
    // nvcc also gives the address of a __device__ function, or of a kernel that is only declared.
    if (uses[0]->kind == schema::StepKind::Kernel && !slice.cubin.usage.contains(slice.ptx.symbols.at(name)))
      fail_at(uses[0]->place, name, " is not a __global__ function with a body");
  }
}

std::optional<Work> CudaBackend::fatbin(const Module& module, const std::vector<Architecture>& architectures) const {
  const auto ready = module.family().is_ready_code ? std::make_shared<const ReadyCode>(module) : nullptr;
  // By capability, version and source. The newest GPUs take the longest to compile for, so they start first.
  using Slices = std::map<std::tuple<int, std::string, const ReadyFile*>, Slice, std::greater<>>;
  const auto slices = std::make_shared<Slices>();
  for (const auto& [architecture, file] : ready ? ready->choose(architectures) : from_source(architectures)) {
    Slice& slice = (*slices)[{architecture.capability, architecture.cuda_version(), file}];
    slice.architectures.push_back(architecture);
    slice.ready = file;
  }
  if (slices->empty()) return std::nullopt;

  Work work;
  for (auto& slice : *slices)
    work.parts.emplace_back([this, &module, &slice] { compile(module, std::get<1>(slice.first), slice.second); });
  work.finish = [this, &module, slices, ready] {
    CompiledModule result{&module, CompiledModule::Kind::Fatbin};
    const bool keeps_ptx =
        std::ranges::any_of(module.members, [](const Member& member) { return member.entry->has_overlap(); });
    std::map<Architecture, Slice*> in_order;
    for (auto& [key, slice] : *slices) {
      for (const Architecture& architecture : slice.architectures) in_order[architecture] = &slice;
    }
    std::map<Architecture, std::string> code;
    for (const auto& [architecture, slice] : in_order) {
      const bool is_cubin = architecture.kind == Architecture::Kind::Cubin;
      add_symbols(module, slice->ptx, is_cubin ? slice->cubin.usage : decltype(slice->cubin.usage)(), code.size(),
                  result);
      if (keeps_ptx && architecture.capability >= kFirstCapabilityWithOverlap)
        result.ptx[architecture.cuda_version()] = parsed_for_overlap(module, slice->ptx);
      code[architecture] = is_cubin ? std::move(slice->cubin.bytes) : slice->ptx.text;
      result.tools = slice->ptx.tools;
    }
    result.images.push_back(
        named_image(module.family().name, tools_.pack(options_unit(module), std::move(code), result.tools)));
    return result;
  };
  return work;
}

}  // namespace accy::generator
