#include "compile/cuda_tools.hpp"

#include "compile/compiled_module.hpp"
#include "compile/cuda_advice.hpp"
#include "ptx/outline.hpp"
#include "support/text.hpp"
#include "toolchain/nvrtc.hpp"
#include "toolchain/options.hpp"

namespace accy::generator {
namespace {

const std::vector<std::string> kNvccOptions{"--expt-relaxed-constexpr", "-Wno-deprecated-gpu-targets"};
constexpr int kFirstWithSizeMode = 12080;
constexpr uint32_t kDriverForSizeMode = 12040;

bool has_any(const std::vector<std::string>& options, const std::set<std::string>& names) {
  return std::ranges::any_of(options, [&](const std::string& option) { return names.contains(option); });
}

std::vector<std::string> with_standard(std::vector<std::string> options, const Unit& unit) {
  std::vector<std::string> own = unit.options;
  if (take_standard(own).empty()) options.emplace_back("-std=c++20");
  return options;
}

Unit with_options(Unit unit, const std::vector<std::string>& options) {
  unit.options.insert(unit.options.end(), options.begin(), options.end());
  return unit;
}

// The unit's options, and those of any options files.
std::vector<std::string> all_words(const Unit& unit) {
  return inputs_named_by(unit.options, [&](const std::string& name) { return unit.links.real_path(name); }).words;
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

// The warnings are still wanted, for refuse_undefined_variables(), so they are hidden and not turned off.
void keep_warnings(Job& job) {
  job.hides_warnings = std::erase(job.arguments, "-w") + std::erase(job.arguments, "--disable-warnings") != 0;
}

// By symbol, from what `ptxas -v` prints.
std::map<std::string, schema::Usage> read_usage(const std::string& log) {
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
    usage[symbol] = {0, number_before(line, " registers"), number_before(line, " bytes smem"),
                     number_before(frame, " bytes stack frame"), number_before(frame, " bytes spill stores")};
  }
  return usage;
}

}  // namespace

bool has_line_information(const Unit& unit) {
  return has_any(unit.options, {"-lineinfo", "--generate-line-info", "-G", "--device-debug"});
}

CudaTools::CudaTools(CudaToolkit toolkit, const std::string& host_compiler, Runner& runner)
    : toolkit_(std::move(toolkit)),
      nvcc_(std::async(std::launch::deferred, &CudaToolkit::nvcc, toolkit_, host_compiler)),
      runner_(runner) {}

// NVRTC writes the job's own folder into full debug information.
bool CudaTools::takes_nvcc(const Unit& unit) const {
  return unit.family->needs_nvcc || !toolkit_.nvrtc || has_any(unit.options, {"-G", "--device-debug"});
}

CudaTools::Translation CudaTools::translate(const Unit& unit, const std::string& version,
                                            const std::vector<std::string>& more_options, size_t number) const {
  Unit whole = with_options(unit, more_options);
  if (number != 0) whole.options.emplace_back("-rdc=true");
  return takes_nvcc(unit) ? translate_with_nvcc(whole, version, number) : translate_with_nvrtc(whole, version, number);
}

CudaTools::Translation CudaTools::translate_with_nvrtc(Unit unit, const std::string& version, size_t number) const {
  // NVRTC always optimises, and rejects the option. It relaxes constexpr unasked.
  std::erase_if(unit.options,
                [](const std::string& it) { return it == "-O2" || it == "-O3" || it == kNvccOptions[0]; });
  const std::string headers = unit.links.add(toolkit_.include_folder), architecture = "compute_" + version;
  unit.options.insert(unit.options.end(), {"-I.", "-I" + headers, "-I" + headers + "/cccl", "-arch=" + architecture});
  // The seed keeps the process's id out of the names in anonymous namespaces.
  Job job = unit.job(architecture, *toolkit_.nvrtc, with_standard({concat("-frandom-seed=", number + 1)}, unit));
  keep_warnings(job);
  job.toolkit_headers = headers;
  job.inputs[nvrtc::kSource] = unit.text;
  job.inputs[nvrtc::kNames] = join(unit.addresses, "\n");
  job.outputs = {nvrtc::kPtx, nvrtc::kSymbols};
  job.explain = [&](const std::string& errors) { return explain_nvrtc(errors, *unit.family); };
  JobResult result = runner_.run(job);
  return {std::move(result.outputs[nvrtc::kPtx]), split(result.outputs[nvrtc::kSymbols], '\n'), std::move(result.log),
          tool_record("nvrtc", toolkit_.version, {})};
}

Job CudaTools::nvcc_job(const Unit& unit, const std::string& architecture, std::vector<std::string> arguments) const {
  const std::shared_future<Nvcc> found = nvcc_;
  const Nvcc& nvcc = found.get();
  Job job = unit.job(architecture, nvcc.tool, std::move(arguments));
  const auto names_one = [](const std::string& option) {
    return option.starts_with("-ccbin") || option.starts_with("--compiler-bindir");
  };
  const bool has_own_host =
      std::ranges::any_of(unit.options, names_one) || std::ranges::any_of(nvcc.tool.options, names_one);
  job.explain = [family = unit.family, host = has_own_host ? fs::path() : nvcc.host.program](
                    const std::string& errors) { return explain_nvcc(errors, *family, host); };
  if (has_own_host) return job;
  // Through a link, because nvcc puts the path into a shell's command.
  job.arguments.push_back(
      concat("-ccbin=", job.links.add(nvcc.host.program.parent_path()), '/', nvcc.host.program.filename().string()));
  for (const std::string& flag : nvcc.host.flags)
    job.arguments.push_back("-Xcompiler=" + replace_all(flag, ",", "\\,"));
  if (nvcc.host.version.starts_with("gcc")) job.arguments.emplace_back("-Xcompiler=-fno-canonical-system-headers");
  return job;
}

// nvcc has no way to ask for a name's symbol. A variable that holds its address makes it compile, and shows in the PTX.
CudaTools::Translation CudaTools::translate_with_nvcc(const Unit& unit, const std::string& version,
                                                      size_t number) const {
  const auto marker = [](size_t index) { return concat("accy_address_", index); };
  const std::string file = number == 0 ? "unit.cu" : concat("unit", number, ".cu");
  Job job = nvcc_job(unit, "compute_" + version, with_standard(kNvccOptions, unit));
  job.arguments.insert(job.arguments.end(),
                       {"-arch=compute_" + version, "-ptx", file, "-o", "unit.ptx", "-MD", "-MF", kDependencyFile});
  // Else a hash of the job's folder enters the names of symbols with internal linkage.
  job.arguments.insert(job.arguments.end(), {"-Xcicc", "--orig_src_path_name", "-Xcicc", file});
  std::string& source = job.inputs[file] = unit.text;
  for (size_t i = 0; i < unit.addresses.size(); ++i)
    source += concat("__device__ const void* ", marker(i), " = (const void*)", unit.addresses[i], ";\n");
  job.outputs = {"unit.ptx"};
  keep_warnings(job);
  JobResult result = runner_.run(job);
  Translation translation{std::move(result.outputs["unit.ptx"]),
                          {},
                          std::move(result.log),
                          tool_record("nvcc", toolkit_.version, kNvccOptions)};
  for (size_t i = 0; i < unit.addresses.size(); ++i)
    translation.symbols.push_back(take_symbol(translation.ptx, marker(i)));
  return translation;
}

Job CudaTools::ptxas_job(const Unit& unit, const std::string& architecture) const {
  const std::vector<std::string> words = all_words(unit);
  Job job{concat("assembling ", unit.family->name, " for ", architecture), &toolkit_.ptxas, ptxas_options(words),
          unit.links};
  job.arguments.emplace_back("-v");
  if (has_any(words, {"-G", "--device-debug"})) job.arguments.emplace_back("-g");
  if (has_any(words, {"-lineinfo", "--generate-line-info"})) job.arguments.emplace_back("-lineinfo");
  if (has_any(words, {"-w", "--disable-warnings"})) job.arguments.emplace_back("-w");
  return job;
}

// Where nvcc made the PTX it also runs ptxas, since a wrapper or the environment may give it options for that.
CudaTools::Cubin CudaTools::assemble(const Unit& unit, std::string ptx, const std::string& version,
                                     const std::vector<std::string>& more_options) const {
  const Unit whole = with_options(unit, more_options);
  const std::string architecture = "sm_" + version;
  const bool by_nvcc = takes_nvcc(unit) && !unit.family->is_ready_code;
  Job job = by_nvcc ? nvcc_job(whole, architecture, {kNvccOptions[1], "-Xptxas=-v", "-cubin"})
                    : ptxas_job(whole, architecture);
  job.arguments.insert(job.arguments.end(), {"-arch=" + architecture, "unit.ptx", "-o", "unit.cubin"});
  job.sources = {};
  job.inputs["unit.ptx"] = std::move(ptx);
  job.outputs = {"unit.cubin"};
  job.explain = [&](const std::string& errors) { return explain_ptxas(errors, toolkit_.version); };
  JobResult result = runner_.run(job);
  return {std::move(result.outputs["unit.cubin"]), read_usage(result.log)};
}

Image CudaTools::pack(const Unit& unit, std::map<Architecture, std::string> code,
                      std::vector<schema::ToolT>& tools) const {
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
  if (const auto options = ptxas_options(all_words(unit)); !options.empty())
    job.arguments.push_back("--cmdline=" + join(options, " "));
  for (auto& [architecture, bytes] : code) {
    const bool is_cubin = architecture.kind == Architecture::Kind::Cubin;
    const std::string file = architecture.name() + (is_cubin ? ".cubin" : ".ptx");
    job.inputs[file] = std::move(bytes);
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

std::string CudaTools::probe(Unit unit, const Architecture& architecture) const {
  unit.options = without_code_options(unit.options);
  const std::vector<std::string> options{"-G", "-w"};
  const std::string version = architecture.cuda_version();
  return assemble(unit, ptx::without_instructions(translate(unit, version, options).ptx), version, options).bytes;
}

std::string CudaTools::preprocess(const Unit& unit, const std::string& version) const {
  Job job = nvcc_job(unit, "compute_" + version, with_standard(kNvccOptions, unit));
  job.arguments.insert(job.arguments.end(), {"-arch=compute_" + version, "-E", "unit.cu", "-o", "unit.ii",
                                             concat("-Xcompiler=-MD,-MF,", kDependencyFile)});
  job.inputs["unit.cu"] = unit.text;
  job.outputs = {"unit.ii"};
  return std::move(runner_.run(job).outputs["unit.ii"]);
}

bool CudaTools::is_toolkit_file(Unit unit, const std::string& name) const {
  // The unit has not linked the toolkit's headers, so NVRTC names them by the next link.
  return name.find('/') == std::string::npos ||
         name.find(unit.links.add(toolkit_.include_folder)) != std::string::npos ||
         (name.starts_with('/') &&
          fs::weakly_canonical(name).string().starts_with(fs::canonical(toolkit_.include_folder).string()));
}

}  // namespace accy::generator
