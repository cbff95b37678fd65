// `accy run` on a large file, beside just reading and writing as much.
#include "commands.hpp"
#include "report.hpp"

int main(int argc, char** argv) {
  using namespace accy::bench;
  Report report("cli", argc, argv);
  const std::string job = "accy run", input = "prefix sums of a 1 GB .npy file";
  if (!report.wants(job, input)) return report.finish();

  const Folder folder;
  accy::generator::write_file(folder.path() / "kernels.yaml",
                              "instances: [{family: random.threefry}, {family: scan.prefix_sum}]");
  folder.run({ACCY_PROGRAM, "build", "kernels.yaml", "--arch", "cpu", "-o", "kernels.accy"});
  folder.run({ACCY_PROGRAM, "run", "kernels.accy", "random.threefry", "count=250000000", "seed=1", "offset=0", "--out",
              "dst=in.npy"});

  const Words command{ACCY_PROGRAM, "run", "kernels.accy", "scan.prefix_sum", "data=in.npy", "--out", "dst=out.npy"};
  const auto writing_afresh = [&](const Words& words) -> Sampler {
    return [&folder, words](uint64_t repeats) {
      double nanoseconds = 0;
      for (uint64_t i = 0; i < repeats; ++i) {
        std::filesystem::remove(folder.path() / "out.npy");
        nanoseconds += clocked([&] { folder.run(words); })(1);
      }
      return nanoseconds;
    };
  };
  const std::vector<double> times =
      interleaved_medians({writing_afresh(command), writing_afresh({"dd", "if=in.npy", "of=out.npy", "bs=1M"}),
                           writing_afresh({"dd", "if=in.npy", "of=out.npy", "bs=1G"})},
                          10);
  report.add(
      {job, input, times[0], "ns", {{"dd, whole", times[2], 0.8, true}, {"dd, 1 MB at a time", times[1], 0, true}}});
  report.add({job + ", memory", input, folder.peak_memory(command), "bytes", {{"input and output", 2e9, 0.95, true}}});
  return report.finish();
}
