// `accy build` beside nvcc, on all processors.
#include <set>

#include "bundle/contents.hpp"
#include "commands.hpp"
#include "compile/work.hpp"
#include "report.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

using bench::Words;

const std::string kArchitectures = "sm_75,sm_80,sm_90,sm_100,sm_120,compute_75";
const std::string kFamilyHeaders = SOURCE_FOLDER "/families/include";

class Workspace : public bench::Folder {
 public:
  explicit Workspace(const std::string& instance) {
    write_file(path() / "kernels.yaml", concat("families: [", c_string_literal(SOURCE_FOLDER "/benchmarks/generator"),
                                               "]\ninstances: [", instance, ']'));
  }

  static Words build_command(const std::string& architectures) {
    return {ACCY_PROGRAM, "build",       "kernels.yaml", "-o",   "kernels.accy",
            "--arch",     architectures, "--cache-dir",  "cache"};
  }
  void build() const { run(build_command(kArchitectures)); }
  void build_cold() const {
    fs::remove_all(path() / "cache");
    build();
  }

  // Compiles the entries' kernels, for the same architectures, to NAME.fatbin.
  void run_nvcc(const std::string& name, const std::string& source, const std::vector<const Entry*>& entries,
                const std::string& threads) const {
    std::set<std::string> kernels;
    for (const Entry* entry : entries) {
      for (const auto& step : entry->metadata.kernels->steps) kernels.insert("(void*)&" + step->name);
    }
    const std::string list = join({kernels.begin(), kernels.end()}, ", ");
    write_file(path() / (name + ".cu"),
               concat(list.find("__half") == std::string::npos ? "" : "#include <cuda_fp16.h>\n", "#include \"", source,
                      "\"\nvoid* kernels[] = {", list, "};\n"));
    Words command{NVCC, "-std=c++20",   "-fatbin",    "-t", threads,
                  "-I", kFamilyHeaders, name + ".cu", "-o", name + ".fatbin"};
    for (const std::string& architecture : split(kArchitectures, ',')) {
      command.push_back(concat("-gencode=arch=compute_", split(architecture, '_')[1], ",code=", architecture));
    }
    run(command);
  }
};

void compare_with_nvcc(bench::Report& report, const std::string& input, const std::string& instance,
                       const std::string& source) {
  if (!report.wants("build", input)) return;
  const Workspace workspace(instance);
  workspace.build();
  const Contents contents = read_bundle(workspace.path() / "kernels.accy");
  std::vector<const Entry*> entries;
  std::vector<Work> each;
  for (const auto& [target, entry] : contents.entries) {
    entries.push_back(&entry);
    each.push_back({{}, {[&, one = &entry] { workspace.run_nvcc(one->metadata.entry_name, source, {one}, "1"); }}, [] {
                      return CompiledModule{};
                    }});
  }
  const double per_instance = bench::clocked([&] { run_work(each, 0); })(1);
  const std::vector<double> times = bench::interleaved_medians(
      {bench::clocked([&] { workspace.build_cold(); }), bench::clocked([&] { workspace.build(); }),
       bench::clocked([&] { workspace.run_nvcc("merged", source, entries, "0"); })});
  report.add({"build, cold",
              input,
              times[0],
              "ns",
              {{"nvcc per instance", per_instance, 15}, {"nvcc, one file", times[2], 2}}});
  report.add({"build, nothing changed", input, times[1], "ns", {{"cold", times[0], 50}}});

  double own_bytes = 0, peer_bytes = 0;
  for (const auto& [name, image] : contents.images) own_bytes += image.bytes.size();
  for (const Entry* entry : entries)
    peer_bytes += fs::file_size(workspace.path() / (entry->metadata.entry_name + ".fatbin"));
  const double merged_bytes = fs::file_size(workspace.path() / "merged.fatbin");
  report.add({"CUDA images",
              input,
              own_bytes,
              "bytes",
              {{"nvcc per instance", peer_bytes, 10}, {"nvcc, one file", merged_bytes, 10}}});
}

// Each instance is a kernel of its own.
void time_sweeps(bench::Report& report) {
  double first_per_instance = 0;
  for (const int count : {1000, 10'000}) {
    const std::string input = concat(count, " instances, sm_90");
    if (!report.wants("sweep", input)) continue;
    Words copies;
    for (int copy = 0; copy < count; ++copy) copies.push_back(std::to_string(copy));
    const Workspace workspace("{family: bench.rows, copy: [" + join(copies, ",") + "]}");
    double peak = 0;
    const double per_instance =
        bench::clocked([&] { peak = workspace.peak_memory(Workspace::build_command("sm_90")); })(1) / count;
    if (first_per_instance == 0) first_per_instance = per_instance;
    report.add({"sweep, time per instance",
                input,
                per_instance,
                "ns",
                {{"the smaller sweep", first_per_instance, 0.9, true}}});
    report.add({"sweep, largest process", input, peak, "bytes", {{"budget", 1e9, 1, true}}});
  }
}

}  // namespace
}  // namespace accy::generator

int main(int argc, char** argv) {
  using namespace accy::generator;
  accy::bench::Report report("generator", argc, argv);
  const std::string sweep = "threads: [64, 128, 256, 512], dtype: [f16, f32, f64]}";
  compare_with_nvcc(report, "24 instances of a user's SpMV", "{family: bench.rows, lanes: [1, 32], " + sweep,
                    SOURCE_FOLDER "/benchmarks/generator/rows/rows.cu");
  compare_with_nvcc(report, "24 instances of sparse.spmv_csr",
                    "{family: sparse.spmv_csr, structure: [auto, row_warp], " + sweep,
                    SOURCE_FOLDER "/families/sparse/spmv_csr/kernels.cu");
  time_sweeps(report);
  return report.finish();
}
