// Builds CUDA source that a test has written, and runs it on the interpreter and as translated code.
#pragma once

#include <accy/accy.hpp>
#include <cstdlib>
#include <map>

#include "run_accy.hpp"
#include "support/error.hpp"

namespace accy::generator {

inline std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

// Each step's kernel takes (void* out, const void* in, unsigned one). `one` is 1, which the build does not know.
// Returns what `out`, which starts as zeros, holds on each device.
inline std::map<std::string, std::vector<uint64_t>> run_on_both_devices(const std::string& source,
                                                                        const std::string& steps,
                                                                        const std::vector<uint64_t>& input,
                                                                        size_t output_size) {
  const Folder folder;
  folder.write("kernels.yaml", "families: [written]\ninstances: [{family: written}]\n");
  folder.write("written/written.cu", source);
  folder.write("written/family.yaml", concat(R"(family: written
arguments:
  - {name: out, inout: u64, shape: [)",
                                             output_size, R"(], align: 16}
  - {name: in, in: u64, shape: [)",
                                             input.size(), R"(], align: 16}
  - {name: one, scalar: u32}
source: written.cu
options: [-w]
cpu: emulated
steps:
)",
                                             steps));
  const ProcessResult built =
      folder.succeeds({"build", "kernels.yaml", "-o", "kernels.accy", "-v", "--arch=cpu,emulator", "--cpu-levels",
                       setting("ACCY_TEST_CPU_LEVEL", "avx2")});
  CHECK_MESSAGE((built.output + built.errors).find("is interpreted") == std::string::npos, built.errors);

  const accy::Bundle bundle((folder / "kernels.accy").string());
  std::map<std::string, std::vector<uint64_t>> outputs;
  for (const char* name : {"emulator", "cpu"}) {
    const accy::Device device(name);
    const accy::Array<uint64_t> in(device, input);
    accy::Array<uint64_t> out(device, std::vector<uint64_t>(output_size));
    accy::Kernel(bundle.find("written"), device)(out, in, 1U);
    outputs[name] = out.to_host();
  }
  return outputs;
}

}  // namespace accy::generator
