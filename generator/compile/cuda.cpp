#include "compile/cuda.hpp"

#include "compile/debug_info.hpp"
#include "compile/object_file.hpp"
#include "compile/overlap.hpp"
#include "ptx/accesses.hpp"
#include "support/text.hpp"
#include "toolchain/nvrtc.hpp"
#include "toolchain/options.hpp"

namespace accy::generator {
namespace {

// The seed keeps the process's id out of the names in anonymous namespaces.
const std::vector<std::string> kNvrtcOptions{"-frandom-seed=1", "-Xptxas=-v"};
const std::vector<std::string> kNvccOptions{"--expt-relaxed-constexpr", "-Wno-deprecated-gpu-targets", "-Xptxas=-v"};
constexpr int kFirstWithSizeMode = 12080;
constexpr uint32_t kDriverForSizeMode = 12040;

std::vector<std::string> with_standard(std::vector<std::string> options, const Unit& unit) {
  const auto sets_standard = [](const std::string& option) {
    return option.starts_with("-std") || option.starts_with("--std");
  };
  if (std::ranges::none_of(unit.options, sets_standard)) options.emplace_back("-std=c++20");
  return options;
}

// Cuts out a line such as `.global .u64 MARKER = generic(SYMBOL);` and returns the symbol.
std::string take_symbol(std::string& ptx, const std::string& marker) {
  const size_t found = ptx.find(concat(' ', marker, " = "));
  if (found == std::string::npos) fail("nvcc's PTX lacks ", marker);
  const size_t start = ptx.rfind('\n', found) + 1, value = ptx.find('=', found) + 2, end = ptx.find(';', found);
  std::string symbol = replace_all(replace_all(ptx.substr(value, end - value), "generic(", ""), ")", "");
  ptx.erase(start, end + 1 - start);
  return symbol;
}

// With no device link, an `extern __device__` variable quietly becomes a new one that holds zeros, with only a warning.
// That does no harm if no code reads it, or if a step copies to it.
void refuse_undefined_variables(const std::string& log, const std::string& ptx, const std::vector<std::string>& copied,
                                const Links& links) {
  constexpr std::string_view kBefore = "#20044-D: extern declaration of the entity ";
  if (log.find(kBefore) == std::string::npos) return;
  const ptx::Module module(ptx);
  std::set<std::string_view> read = symbols_used(module);
  for (const std::string& symbol : copied) read.erase(symbol);
  for (const std::string& warning : split(log, '\n')) {
    const size_t at = warning.find(kBefore);
    if (at == std::string::npos) continue;
    const std::string entity = split(warning.substr(at + kBefore.size()), ' ').at(0);
    const auto is_it = [&](std::string_view symbol) {
      return split(ptx::source_name(symbol), ':').back() == split(entity, ':').back();
    };
    if (std::ranges::none_of(read, is_it)) continue;
    fail(links.resolve(warning.substr(0, warning.find(": warning"))), ": the kernels use ", entity,
         ", which is declared `extern` and not defined. Nothing is linked to this source, so include the definition.");
  }
}

bool has_line_information(const Unit& unit) {
  const std::set<std::string> options{"-lineinfo", "--generate-line-info", "-G", "--device-debug"};
  return std::ranges::any_of(unit.options, [&](const std::string& option) { return options.contains(option); });
}

// The warnings are still wanted, for refuse_undefined_variables(), so they are hidden and not turned off.
void keep_warnings(Job& job) {
  job.hides_warnings = std::erase(job.arguments, "-w") + std::erase(job.arguments, "--disable-warnings") != 0;
}

// Whether NVRTC's errors are of a missing header, host code, a launch or a call of the runtime, which nvcc would take.
bool shows_host_code(const std::string& errors) {
  const auto signs = {"open source file", "JIT mode", "kernel launch", "<<<", "identifier \"cuda"};
  return std::ranges::any_of(signs, [&](const char* sign) { return errors.find(sign) != std::string::npos; });
}

// If a step names a kernel that the source lacks, each check of its arguments fails too. Only the first error helps.
std::string without_follow_on_errors(const std::string& errors) {
  const size_t first = errors.find(": error"), end = errors.find('\n', first);
  if (end == std::string::npos) return errors;
  const std::string error = errors.substr(first, end - first);
  const std::string code = errors.substr(end, errors.find('\n', end + 1) - end);
  const bool lacks_name =
      error.find(" has no \"") != std::string::npos || error.find(" has no member ") != std::string::npos;
  return lacks_name && code.find("accy::signature::function(&") != std::string::npos ? errors.substr(0, end) : errors;
}

// By symbol, from what `ptxas -v` prints.
std::map<std::string, schema::Usage> read_usage(const std::string& log, uint32_t architecture) {
  const auto number_before = [](const std::string& line, std::string_view unit) -> uint32_t {
    const size_t end = line.find(unit);
    return end == std::string::npos ? 0 : std::strtoul(&line[line.rfind(' ', end - 1) + 1], nullptr, 10);
  };
  std::map<std::string, schema::Usage> usage;
  std::string symbol, frame;
  for (const std::string& line : split(log, '\n')) {
    if (line.find("Function properties for ") != std::string::npos) symbol = line.substr(line.rfind(' ') + 1);
    if (line.find("bytes stack frame") != std::string::npos) frame = line;
    if (line.find(": Used ") == std::string::npos) continue;
    usage[symbol] = {architecture, number_before(line, " registers"), number_before(line, " bytes smem"),
                     number_before(frame, " bytes stack frame"), number_before(frame, " bytes spill stores")};
  }
  return usage;
}

}  // namespace

CudaBackend::CudaBackend(CudaToolkit toolkit, const std::string& host_compiler, const Architectures& architectures,
                         const Architecture& emulated, Runner& runner)
    : toolkit_(std::move(toolkit)),
      nvcc_(std::async(std::launch::deferred, &CudaToolkit::nvcc, toolkit_, host_compiler)),
      runner_(runner) {
  for (const auto& [architecture, place] : architectures) {
    if (architecture.is_cuda()) architectures_.push_back(architecture);
  }
  probed_ = architectures_.empty() ? std::vector{emulated} : architectures_;
}

CudaBackend::Compiled CudaBackend::compile(const Unit& unit, const std::string& version, Product product) const {
  // NVRTC writes paths and time stamps into a cubin's line information. In nvcc's PTX the paths can be cut.
  const bool takes_nvcc =
      unit.family->needs_nvcc || !toolkit_.nvrtc || (product == Product::Code && has_line_information(unit));
  Compiled compiled =
      takes_nvcc ? compile_with_nvcc(unit, version, product) : compile_with_nvrtc(unit, version, product);
  if (product == Product::Code && !is_linked(compiled.cubin)) {
    fail(unit.family->file.string(),
         ": its `options` give an unlinked object, which no GPU can load. Remove -rdc, -dc or "
         "-dlto, and include the other sources in this one.");
  }
  if (product != Product::Probe) refuse_undefined_variables(compiled.log, compiled.ptx, compiled.symbols, unit.links);
  return compiled;
}

CudaBackend::Ptx CudaBackend::emulated_ptx(const Module& module, const Architecture& architecture) const {
  Unit unit = module_unit(module, Dialect::Cuda);
  if (!has_line_information(unit)) unit.options.emplace_back("-lineinfo");
  Compiled compiled = compile(unit, architecture.cuda_version(), Product::Ptx);
  auto parsed = std::make_unique<const ptx::Module>(std::move(compiled.ptx));
  // The unit has not linked the toolkit's headers, so NVRTC names them by the next link.
  const std::string headers = unit.links.add(toolkit_.include_folder);
  std::set<std::string_view> toolkit_files;
  for (const auto& [number, file] : parsed->files) {
    const bool is_inside = file.starts_with('/') && fs::weakly_canonical(file).string().starts_with(
                                                        fs::canonical(toolkit_.include_folder).string());
    if (is_inside || file.find(headers) != std::string_view::npos || file.find('/') == std::string_view::npos)
      toolkit_files.insert(file);
  }
  return {std::move(parsed), std::move(compiled.symbols), std::move(toolkit_files), std::move(compiled.tool)};
}

CudaBackend::Compiled CudaBackend::compile_with_nvrtc(Unit unit, const std::string& version, Product product) const {
  const std::string architecture = (product == Product::Ptx ? "compute_" : "sm_") + version;
  // NVRTC always optimises, and rejects the option.
  std::erase_if(unit.options, [](const std::string& option) { return option == "-O2" || option == "-O3"; });
  const std::string headers = unit.links.add(toolkit_.include_folder);
  unit.options.insert(unit.options.end(), {"-I.", "-I" + headers, "-I" + headers + "/cccl", "-arch=" + architecture});
  Job job = unit.job(architecture, *toolkit_.nvrtc, with_standard(kNvrtcOptions, unit));
  keep_warnings(job);
  job.toolkit_headers = headers;
  job.inputs[nvrtc::kSource] = unit.text;
  job.inputs[nvrtc::kNames] = join(unit.addresses, "\n");

  job.outputs = {nvrtc::kCubin, nvrtc::kPtx, nvrtc::kSymbols};
  job.explain = [file = unit.family->file.string()](const std::string& errors) {
    if (!shows_host_code(errors)) return without_follow_on_errors(errors);
    return concat(
        errors,
        "\nIf the source has C library headers, <<<...>>> launches or other host code, which NVRTC rejects, put "
        "`compiler: nvcc` in ",
        file);
  };
  JobResult result = runner_.run(job);
  return {std::move(result.outputs[nvrtc::kCubin]), std::move(result.outputs[nvrtc::kPtx]), std::move(result.log),
          split(result.outputs[nvrtc::kSymbols], '\n'), tool_record("nvrtc", toolkit_.version, kNvrtcOptions)};
}

Job CudaBackend::nvcc_job(const Unit& unit, const std::string& architecture, std::vector<std::string> arguments) const {
  const std::shared_future<Nvcc> found = nvcc_;
  const Nvcc& nvcc = found.get();
  Job job = unit.job(architecture, nvcc.tool, std::move(arguments));
  job.explain = without_follow_on_errors;
  const auto names_one = [](const std::string& option) {
    return option.starts_with("-ccbin") || option.starts_with("--compiler-bindir");
  };
  if (std::ranges::any_of(unit.options, names_one) || std::ranges::any_of(nvcc.tool.options, names_one)) return job;
  // Through a link, because nvcc puts the path into a shell's command.
  job.arguments.push_back(
      concat("-ccbin=", job.links.add(nvcc.host.program.parent_path()), '/', nvcc.host.program.filename().string()));
  for (const std::string& flag : nvcc.host.flags)
    job.arguments.push_back("-Xcompiler=" + replace_all(flag, ",", "\\,"));
  if (nvcc.host.version.starts_with("gcc")) job.arguments.emplace_back("-Xcompiler=-fno-canonical-system-headers");
  job.explain = [host = nvcc.host.program.string()](const std::string& errors) {
    return concat(without_follow_on_errors(errors), "\n(nvcc's host compiler was ", host,
                  "; --host-compiler or CUDAHOSTCXX names another.)");
  };
  return job;
}

// nvcc has no way to ask for a name's symbol. A variable that holds its address makes it compile, and shows in the PTX.
CudaBackend::Compiled CudaBackend::compile_with_nvcc(const Unit& unit, const std::string& version,
                                                     Product product) const {
  const auto marker = [](size_t index) { return concat("accy_address_", index); };
  Job front = nvcc_job(unit, "compute_" + version, with_standard(kNvccOptions, unit));
  front.arguments.insert(front.arguments.end(), {"-arch=compute_" + version, "-ptx", "unit.cu", "-o", "unit.ptx", "-MD",
                                                 "-MF", kDependencyFile});
  // Else a hash of the job's folder enters the names of symbols with internal linkage.
  front.arguments.insert(front.arguments.end(), {"-Xcicc", "--orig_src_path_name", "-Xcicc", "unit.cu"});
  std::string& source = front.inputs["unit.cu"] = unit.text;
  for (size_t i = 0; i < unit.addresses.size(); ++i)
    source += concat("__device__ const void* ", marker(i), " = (const void*)", unit.addresses[i], ";\n");
  front.outputs = {"unit.ptx"};
  keep_warnings(front);
  JobResult translated = runner_.run(front);
  Compiled compiled{.ptx = std::move(translated.outputs["unit.ptx"]),
                    .log = std::move(translated.log),
                    .tool = tool_record("nvcc", toolkit_.version, kNvccOptions)};
  for (size_t i = 0; i < unit.addresses.size(); ++i) compiled.symbols.push_back(take_symbol(compiled.ptx, marker(i)));
  if (product == Product::Ptx) return compiled;

  Job back = nvcc_job(unit, "sm_" + version, kNvccOptions);
  back.arguments.insert(back.arguments.end(), {"-arch=sm_" + version, "-cubin", "unit.ptx", "-o", "unit.cubin"});
  back.sources = {};
  // If ptxas can find the sources, it writes their time stamps into line information.
  compiled.ptx = replace_all(compiled.ptx, "-link/", "-source/");
  back.inputs["unit.ptx"] = compiled.ptx;
  back.outputs = {"unit.cubin"};
  JobResult assembled = runner_.run(back);
  compiled.cubin = std::move(assembled.outputs["unit.cubin"]);
  compiled.log += assembled.log;
  return compiled;
}

std::map<std::string, Symbol> CudaBackend::symbols_of(const Module& module, const ByVersion& by_version) const {
  std::map<std::string, Symbol> found;
  const std::vector<std::string>& symbols = by_version.begin()->second.symbols;
  for (uint32_t index = 0; index < architectures_.size(); ++index) {
    const Compiled& compiled = by_version.at(architectures_[index].cuda_version());
    if (compiled.symbols != symbols)
      fail("the kernels of ", module.family().name, " have signatures that depend on __CUDA_ARCH__");
    const bool is_cubin = architectures_[index].kind == Architecture::Kind::Cubin;
    const auto usage = read_usage(compiled.log, index);
    auto symbol = symbols.begin();
    for (const auto& [name, uses] : module.uses) {
      // nvcc also gives the address of a __device__ function, or of a kernel that is only declared.
      if (uses[0]->kind == schema::StepKind::Kernel && !usage.contains(*symbol)) {
        fail_at(uses[0]->place, name, " is not a __global__ function with a body");
      }
      found[name].name = *symbol;
      if (is_cubin && usage.contains(*symbol)) found[name].usage.push_back(usage.at(*symbol));
      ++symbol;
    }
  }
  return found;
}

Image CudaBackend::join_images(const Unit& unit, ByVersion& by_version, std::vector<schema::ToolT>& tools) const {
  Image image;
  image.metadata.kind = schema::ImageKind::Fatbin;
  image.metadata.min_driver = toolkit_.release / 1000 * 1000;
  Job job{concat("packing ", unit.family->name), &toolkit_.fatbinary, {"-64", "--compress-all"}};
  if (toolkit_.release >= kFirstWithSizeMode) {
    job.arguments.emplace_back("--compress-mode=size");
    image.metadata.min_driver = std::max(image.metadata.min_driver, kDriverForSizeMode);
  }
  tools.push_back(tool_record("fatbinary", toolkit_.version, job.arguments));
  // The driver needs them when it assembles the PTX: without a limit on registers, a large block may not launch.
  const auto resolve = [&](const std::string& name) { return unit.links.real_path(name); };
  if (const auto options = ptxas_options(inputs_named_by(unit.options, resolve).words); !options.empty())
    job.arguments.push_back("--cmdline=" + join(options, " "));
  for (const Architecture& architecture : architectures_) {
    Compiled& compiled = by_version.at(architecture.cuda_version());
    const bool is_cubin = architecture.kind == Architecture::Kind::Cubin;
    const std::string file = architecture.name() + (is_cubin ? ".cubin" : ".ptx");
    job.inputs[file] = std::move(is_cubin ? compiled.cubin : compiled.ptx);
    job.arguments.push_back(
        concat("--image3=kind=", is_cubin ? "elf" : "ptx", ",sm=", architecture.cuda_version(), ",file=", file));
    image.metadata.architectures.push_back(architecture.name());
    if (!is_cubin) image.metadata.min_ptx_driver = toolkit_.release;
  }
  job.arguments.emplace_back("--create=unit.fatbin");
  job.outputs = {"unit.fatbin"};
  image.bytes = std::move(runner_.run(job).outputs["unit.fatbin"]);
  return image;
}

Work CudaBackend::fatbin(const Module& module) const {
  const auto unit = std::make_shared<const Unit>(module_unit(module, Dialect::Cuda));
  const auto by_version = std::make_shared<ByVersion>();
  Work work;
  // The newest GPUs take the longest to compile for, so they start first.
  std::vector<Architecture> order = architectures_;
  std::ranges::stable_sort(order, std::greater(), &Architecture::capability);
  for (const Architecture& architecture : order) {
    const auto [slot, is_new] = by_version->try_emplace(architecture.cuda_version());
    if (is_new)
      work.parts.emplace_back([=, this, slot = slot] { slot->second = compile(*unit, slot->first, Product::Code); });
  }
  work.finish = [=, this, &module] {
    CompiledModule result{
        &module, CompiledModule::Kind::Fatbin, {}, symbols_of(module, *by_version), {by_version->begin()->second.tool}};
    const bool keeps_ptx =
        std::ranges::any_of(module.members, [](const Member& member) { return member.entry->has_overlap(); });
    for (const Architecture& architecture : architectures_) {
      const std::string version = architecture.cuda_version();
      if (keeps_ptx && architecture.capability >= kFirstCapabilityWithOverlap && !result.ptx.contains(version))
        result.ptx[version] = std::make_unique<const ptx::Module>(by_version->at(version).ptx);
    }
    result.images.push_back(named_image(module.family().name, join_images(*unit, *by_version, result.tools)));
    return result;
  };
  return work;
}

std::string CudaBackend::probe(Unit unit, const Architecture& architecture) const {
  unit.options = without_code_options(unit.options);
  unit.options.insert(unit.options.end(), {"-G", "-w"});
  return compile(unit, architecture.cuda_version(), Product::Probe).cubin;
}

// The two are for the oldest and the newest GPU, so that they differ if __CUDA_ARCH__ shapes the struct.
Layout CudaBackend::layout_of(const Family& family, const StructType& type) const {
  return read_layout(
      probe(layout_unit(family, type, Dialect::Cuda), std::ranges::min(probed_, {}, &Architecture::capability)));
}

Layout CudaBackend::layout_in(const Module& module, const StructType& type) const {
  return read_layout(
      probe(layout_unit(module, type, Dialect::Cuda), std::ranges::max(probed_, {}, &Architecture::capability)));
}

std::vector<int64_t> CudaBackend::values_of(const Family& family, const std::vector<ConstantValue>& constants) const {
  return read_constants(probe(constants_unit(family, constants, Dialect::Cuda), probed_[0]));
}

}  // namespace accy::generator
