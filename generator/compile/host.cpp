#include "compile/host.hpp"

#include <elf.h>

#include "support/text.hpp"

namespace accy::generator {
namespace {

using Flags = std::vector<std::string>;

// Without the define, Highway wants AES for AVX2 and later, which the levels lack, and quietly picks SSSE3.
const std::vector<CpuLevel> kX86Levels{
    {schema::CpuLevel::Baseline, 16, {"-march=x86-64"}, "true"},
    {schema::CpuLevel::Avx2, 32, {"-march=x86-64-v3", "-DHWY_DISABLE_PCLMUL_AES"}, "HWY_STATIC_TARGET == HWY_AVX2"},
    {schema::CpuLevel::Avx512, 64, {"-march=x86-64-v4", "-DHWY_DISABLE_PCLMUL_AES"}, "HWY_STATIC_TARGET == HWY_AVX3"}};
const CpuLevel kOtherLevel{schema::CpuLevel::Baseline, 16, {}, "true"};

const Flags kCommonFlags{"-std=c++20",
                         "-fPIC",
                         "-pipe",
                         "-fvisibility=hidden",
                         "-fvisibility-inlines-hidden",
                         "-ffp-contract=off",
                         "-ffunction-sections",
                         "-fdata-sections"};
const Flags kDependencyFlags{"-MD", "-MF", kDependencyFile};
const std::string kLinkerDependencyFlag = concat("-Wl,--dependency-file=", kLinkerDependencyFile);

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Whether it is a shared object that can be loaded, and not an object that waits for a linker.
bool is_linked(const std::string& object) {
  Elf64_Ehdr header{};
  object.copy(reinterpret_cast<char*>(&header), sizeof(header));
  return object.starts_with(ELFMAG) && header.e_type == ET_DYN;
}

// As 100 * major + minor: the newest of the symbol versions that a shared object asks for.
uint32_t oldest_glibc(const std::string& image) {
  uint32_t newest = 0;
  for (size_t at = image.find("GLIBC_"); at != std::string::npos; at = image.find("GLIBC_", at + 1)) {
    uint32_t major = 0, minor = 0;
    if (std::sscanf(image.substr(at, 16).c_str(), "GLIBC_%u.%u", &major, &minor) == 2)
      newest = std::max(newest, 100 * major + minor);
  }
  return newest;
}

}  // namespace

HostBackend::HostBackend(HostCompiler compiler, const std::vector<std::string>& level_names, bool debug, Runner& runner)
    : compiler_(std::move(compiler)), levels_{kOtherLevel}, debug_(debug), runner_(runner) {
  if (compiler_.machine != "x86_64") return;
  levels_ = kX86Levels;
  if (!level_names.empty())
    std::erase_if(levels_, [&](const CpuLevel& it) { return std::ranges::count(level_names, it.name()) == 0; });
}

const CpuLevel& HostBackend::baseline() const { return compiler_.machine == "x86_64" ? kX86Levels[0] : kOtherLevel; }

Flags HostBackend::flags(const Flags& more) const {
  // GCC would make symbols that keep an image loaded. It would also list a header by its real path, which hides a link
  // that now leads elsewhere.
  const Flags for_gcc =
      compiler_.version.starts_with("gcc") ? Flags{"-fno-gnu-unique", "-fno-canonical-system-headers"} : Flags{};
  return kCommonFlags + for_gcc + more + compiler_.options;
}

Flags HostBackend::link_flags() const {
  Flags always{"-shared",
               "-Wl,--gc-sections",
               "-Wl,--as-needed",
               "-Wl,--exclude-libs,ALL",
               "-Wl,-z,noexecstack",
               kLinkerDependencyFlag,
               "-o",
               "unit.so"};
  // An undefined symbol should fail the build, not the loading. But sanitizers leave some to the program, and their
  // reports need the names that stripping removes.
  const auto sanitizes = [](const std::string& option) { return option.starts_with("-fsanitize"); };
  if (std::ranges::any_of(compiler_.options, sanitizes)) return always;
  return always + Flags{"-Wl,-z,defs"} + (debug_ ? Flags{} : Flags{"-s"});
}

void HostBackend::add_debug_flags(Job& job) const {
  if (!debug_) return;
  job.arguments.insert(job.arguments.begin(), "-g");
  for (const auto& [name, path] : job.links.all())
    job.arguments.push_back(concat("-fdebug-prefix-map=", name, '=', path.string()));
}

Job HostBackend::job(std::string description, const Flags& more_flags) const {
  return {std::move(description), &compiler_.tool, flags(more_flags + kDependencyFlags)};
}

std::string HostBackend::object(Job job) const {
  job.arguments = baseline().flags + job.arguments + Flags{"-c", "-o", "unit.o"};
  add_debug_flags(job);
  job.outputs = {"unit.o"};
  return std::move(runner_.run(job).outputs["unit.o"]);
}

Image HostBackend::shared_object(Job job, const CpuLevel& level) const {
  job.arguments = level.flags + link_flags() + job.arguments;
  add_debug_flags(job);
  job.outputs = {"unit.so"};
  Image image{{}, std::move(runner_.run(job).outputs["unit.so"])};
  if (!is_linked(image.bytes)) fail(job.description, " gave an unlinked object; remove options such as -c or -r");
  image.metadata.kind = schema::ImageKind::SharedObject;
  image.metadata.machine = compiler_.machine;
  image.metadata.level = level.level;
  image.metadata.min_glibc = oldest_glibc(image.bytes);
  return image;
}

CompiledModule HostBackend::result(const Module& module, CompiledModule::Kind kind, std::vector<Image> images) const {
  CompiledModule compiled{&module, kind, std::move(images), {}, {tool_record("c++", compiler_.version, kCommonFlags)}};
  for (const auto& [name, uses] : module.uses) compiled.symbols[name] = {host_symbol(name)};
  return compiled;
}

Work HostBackend::native(const Module& module) const {
  const auto unit = std::make_shared<const Unit>(module_unit(module, Dialect::Native));
  const auto images = std::make_shared<std::vector<Image>>(levels_.size());
  Work work;
  for (size_t index = 0; index < levels_.size(); ++index) {
    work.parts.emplace_back([=, this, &level = levels_[index]] {
      const Flags common{"-O3", "-DNDEBUG", "unit.cpp"};
      Job job = unit->job(concat("cpu (", level.name(), ')'), compiler_.tool, flags(common + kDependencyFlags));
      job.listing_arguments = level.flags + flags(common + Flags{"-M"}) + unit->options;
      job.inputs["unit.cpp"] = concat(unit->text, "#ifdef HWY_STATIC_TARGET\nstatic_assert(", level.highway_check,
                                      ", \"Highway did not pick the target of this level\");\n#endif\n");
      (*images)[index] =
          named_image(concat(unit->family->name, '-', level.name()), shared_object(std::move(job), level));
    });
  }
  work.finish = [=, this, &module] { return result(module, CompiledModule::Kind::Native, std::move(*images)); };
  return work;
}

std::string HostBackend::probe(Unit unit, const fs::path& cuda_headers) const {
  if (!cuda_headers.empty()) unit.options.insert(unit.options.end(), {"-isystem", unit.links.add(cuda_headers)});
  // Clang leaves out the members of a class whose constructor is in another file.
  const Flags whole_types = compiler_.version.starts_with("clang") ? Flags{"-fstandalone-debug"} : Flags{};
  // Linking settles the references between the debug sections.
  Job job = unit.job(
      "its debug information", compiler_.tool,
      flags(kDependencyFlags) + whole_types +
          Flags{"-g", "-O0", "-gno-split-dwarf", "-fno-lto", "-shared", "-nostdlib", "unit.cpp", "-o", "unit.so"});
  job.inputs["unit.cpp"] = unit.text;
  job.outputs = {"unit.so"};
  return std::move(runner_.run(job).outputs["unit.so"]);
}

}  // namespace accy::generator
