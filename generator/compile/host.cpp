#include "compile/host.hpp"

#include "compile/debug_info.hpp"
#include "compile/object_file.hpp"
#include "support/resources.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

using Flags = std::vector<std::string>;

struct Level {
  schema::CpuLevel level;
  std::string name;
  Flags flags;
  std::string highway_check;
};

// Without the define, Highway wants AES for AVX2 and later, which the levels lack, and quietly picks SSSE3.
const std::vector<Level> kX86Levels{
    {schema::CpuLevel::Baseline, "baseline", {"-march=x86-64"}, "true"},
    {schema::CpuLevel::Avx2, "avx2", {"-march=x86-64-v3", "-DHWY_DISABLE_PCLMUL_AES"}, "HWY_STATIC_TARGET == HWY_AVX2"},
    {schema::CpuLevel::Avx512,
     "avx512",
     {"-march=x86-64-v4", "-DHWY_DISABLE_PCLMUL_AES"},
     "HWY_STATIC_TARGET == HWY_AVX3"}};
const std::vector<Level> kOtherLevels{{schema::CpuLevel::Baseline, "baseline", {}, "true"}};

std::vector<Level> x86_levels(const std::vector<std::string>& names) {
  std::vector<Level> levels = kX86Levels;
  if (!names.empty())
    std::erase_if(levels, [&](const Level& level) { return std::ranges::count(names, level.name) == 0; });
  return levels;
}

const Flags kCommonFlags{"-std=c++20",
                         "-fPIC",
                         "-pipe",
                         "-fvisibility=hidden",
                         "-fvisibility-inlines-hidden",
                         "-ffp-contract=off",
                         "-ffunction-sections",
                         "-fdata-sections"};
// Stack probes make a fiber that overflows hit its guard page.
const Flags kEmulatorFlags{"-O2", "-fno-strict-aliasing", "-fno-math-errno", "-fstack-clash-protection"};
const Flags kDependencyFlags{"-MD", "-MF", kDependencyFile};
const std::string kLinkerDependencyFlag = concat("-Wl,--dependency-file=", kLinkerDependencyFile);

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool is_in_string(const std::string& source, size_t position) {
  bool inside = false;
  for (size_t i = source.rfind('\n', position) + 1; i < position; ++i) {
    if (source[i] == '\\') {
      ++i;
    } else if (source[i] == '"' && (inside || source.compare(i - (i > 0), 3, "'\"'") != 0)) {
      inside = !inside;
    }
  }
  return inside;
}

// The host compiler cannot parse `kernel<<<grid, block>>>(...)`. No step calls the host functions that hold them.
std::string without_launch_syntax(std::string source) {
  for (size_t open = source.find("<<<"); open != std::string::npos; open = source.find("<<<", open + 1)) {
    if (is_in_string(source, open)) continue;
    const size_t statement_end = source.find(';', open);
    for (size_t close = source.find(">>>", open); close < statement_end; close = source.find(">>>", close + 1)) {
      if (source[std::min(source.find_first_not_of(" \t\r\n", close + 3), source.size())] != '(') continue;
      std::replace_if(
          &source[open], &source[close + 3], [](char c) { return c != '\n'; }, ' ');
      break;
    }
  }
  return source;
}

// On the emulator, each `extern __shared__` array is a thread-local variable that the object leaves undefined.
Flags dynamic_shared_aliases(const std::string& object) {
  Flags aliases;
  for (const std::string& name : undefined_thread_locals(object)) {
    const bool runtime_defines_it = name == "accy_dynamic_shared" || name.starts_with("_ZN4accy8emulator");
    if (!runtime_defines_it) aliases.push_back(concat("-Wl,--defsym=", name, "=accy_dynamic_shared"));
  }
  return aliases;
}

}  // namespace

HostBackend::HostBackend(HostCompiler compiler, Runner& runner) : compiler_(std::move(compiler)), runner_(runner) {}

Flags HostBackend::flags(const Flags& more) const {
  // GCC would call an initialiser for each `extern __shared__` array, and make symbols that keep an image loaded.
  // It would also list a header by its real path, which hides a link that now leads elsewhere.
  const Flags for_gcc = compiler_.version.starts_with("gcc")
                            ? Flags{"-fno-extern-tls-init", "-fno-gnu-unique", "-fno-canonical-system-headers"}
                            : Flags{};
  return kCommonFlags + for_gcc + more + compiler_.options;
}

Flags HostBackend::link_flags() const {
  const Flags always{"-shared",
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
  return std::ranges::any_of(compiler_.options, sanitizes) ? always : always + Flags{"-s", "-Wl,-z,defs"};
}

Image HostBackend::link_image(const std::string& stem, schema::CpuLevel level, Job& link) const {
  link.outputs = {"unit.so"};
  Image image{{}, std::move(runner_.run(link).outputs["unit.so"])};
  if (!is_linked(image.bytes)) fail(link.description, " gave an unlinked object; remove options such as -c or -r");
  image.metadata.kind = schema::ImageKind::SharedObject;
  image.metadata.machine = compiler_.machine;
  image.metadata.level = level;
  image.metadata.min_glibc = oldest_glibc(image.bytes);
  return named_image(stem, std::move(image));
}

CompiledModule HostBackend::result(const Module& module, CompiledModule::Kind kind, std::vector<Image> images) const {
  CompiledModule compiled{&module, kind, std::move(images), {}, {tool_record("c++", compiler_.version, kCommonFlags)}};
  for (const auto& [name, uses] : module.uses) compiled.symbols[name] = {host_symbol(name)};
  return compiled;
}

Work HostBackend::native(const Module& module, const std::vector<std::string>& level_names) const {
  const std::vector<Level> levels = compiler_.machine == "x86_64" ? x86_levels(level_names) : kOtherLevels;
  const auto unit = std::make_shared<const Unit>(module_unit(module, Dialect::Native));
  const auto images = std::make_shared<std::vector<Image>>(levels.size());
  Work work;
  for (size_t index = 0; index < levels.size(); ++index) {
    work.parts.emplace_back([=, this, level = levels[index]] {
      const Flags common = Flags{"-O3", "-DNDEBUG", "unit.cpp"} + level.flags;
      Job job =
          unit->job(concat("cpu (", level.name, ')'), compiler_.tool, flags(common + link_flags() + kDependencyFlags));
      job.listing_arguments = flags(common + Flags{"-M"}) + unit->options;
      job.inputs["unit.cpp"] = concat(unit->text, "#ifdef HWY_STATIC_TARGET\nstatic_assert(", level.highway_check,
                                      ", \"Highway did not pick the target of this level\");\n#endif\n");
      (*images)[index] = link_image(concat(unit->family->name, '-', level.name), level.level, job);
    });
  }
  work.finish = [=, this, &module] { return result(module, CompiledModule::Kind::Native, std::move(*images)); };
  return work;
}

std::string HostBackend::emulator_object(const Unit& unit, const Flags& more_flags) const {
  const Flags common = flags(kEmulatorFlags) + more_flags;
  Job job = unit.job("the emulator", compiler_.tool, common + kDependencyFlags + Flags{"unit.cpp"});
  job.inputs["unit.cpp"] = unit.text;
  if (unit.family->needs_nvcc) {
    job.arguments = job.arguments + Flags{"-E", "-o", "unit.ii"};
    job.outputs = {"unit.ii"};
    job.inputs = {{"unit.ii", without_launch_syntax(runner_.run(job).outputs["unit.ii"])}};
    job.arguments = common + Flags{"unit.ii"};
  }
  job.arguments = job.arguments + Flags{"-c", "-o", "unit.o"};
  job.outputs = {"unit.o"};
  return std::move(runner_.run(job).outputs["unit.o"]);
}

const NamedBytes& HostBackend::emulator_runtime() const {
  const std::lock_guard lock(runtime_mutex_);
  if (!runtime_.empty()) return runtime_;
  NamedBytes objects;
  for (const fs::directory_entry& file : fs::directory_iterator(resource_folder() / "emulator")) {
    if (file.path().extension() != ".cpp") continue;
    Job job{concat("compiling the emulator's ", file.path().filename().string()), &compiler_.tool};
    const std::string resources = job.links.add(resource_folder()),
                      object = concat("emulator-", file.path().stem().string(), ".o");
    job.sources = {concat(resources, "/emulator/", file.path().filename().string())};
    job.arguments = flags(kEmulatorFlags + kDependencyFlags +
                          Flags{"-DNDEBUG", concat("-I", resources, "/include"),
                                concat("-I", resources, "/emulator/include"), "-c", job.sources[0], "-o", object});
    job.outputs = {object};
    job.advice = "The emulator needs Boost.Context (Debian's libboost-context-dev, or conda-forge's libboost-devel).";
    objects.merge(runner_.run(job).outputs);
  }
  return runtime_ = std::move(objects);
}

Work HostBackend::emulated(const Module& module) const {
  const auto object = std::make_shared<std::string>();
  Work work;
  work.parts.emplace_back([=, this, &module] { *object = emulator_object(module_unit(module, Dialect::Emulator)); });
  work.parts.emplace_back([this] { emulator_runtime(); });
  work.finish = [=, this, &module] {
    Job job{concat("linking ", module.family().name, " for the emulator"), &compiler_.tool, flags(link_flags())};
    job.inputs = emulator_runtime();
    job.inputs["unit.o"] = *object;
    for (const auto& [name, bytes] : job.inputs) job.arguments.push_back(name);
    job.arguments =
        job.arguments + dynamic_shared_aliases(*object) + Flags{compiler_.library_flag("boost_context"), "-pthread"};
    return result(module, CompiledModule::Kind::Emulated,
                  {link_image(module.family().name + "-emulator", schema::CpuLevel::Baseline, job)});
  };
  return work;
}

std::string HostBackend::probe(const Unit& unit) const {
  // Clang leaves out the members of a class whose constructor is in another file.
  const Flags whole_types = compiler_.version.starts_with("clang") ? Flags{"-fstandalone-debug"} : Flags{};
  // Linking settles the references between the debug sections.
  Job link{concat("reading a struct of ", unit.family->name), &compiler_.tool,
           compiler_.options + Flags{"-shared", "-nostdlib", "unit.o", "-o", "unit.so"}};
  link.inputs["unit.o"] = emulator_object(unit, Flags{"-g", "-O0", "-gno-split-dwarf", "-fno-lto"} + whole_types);
  link.outputs = {"unit.so"};
  return std::move(runner_.run(link).outputs["unit.so"]);
}

Layout HostBackend::layout_of(const Family& family, const StructType& type) const {
  return read_layout(probe(layout_unit(family, type, Dialect::Emulator)));
}

Layout HostBackend::layout_in(const Module& module, const StructType& type) const {
  return read_layout(probe(layout_unit(module, type, Dialect::Emulator)));
}

std::vector<int64_t> HostBackend::values_of(const Family& family, const std::vector<ConstantValue>& constants) const {
  return read_constants(probe(constants_unit(family, constants, Dialect::Emulator)));
}

}  // namespace accy::generator
