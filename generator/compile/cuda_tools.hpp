// Runs the toolkit's programs: from source to PTX, from PTX to a cubin, and from those to a fatbin.
#pragma once

#include <future>

#include "bundle/contents.hpp"
#include "compile/unit.hpp"
#include "toolchain/runner.hpp"
#include "toolchain/toolchain.hpp"

namespace accy::generator {

// A `version` is a GPU's as its options spell it, such as "90a".
class CudaTools {
 public:
  // `host_compiler` is for nvcc, and may be empty.
  CudaTools(CudaToolkit toolkit, const std::string& host_compiler, Runner& runner);

  struct Translation {
    std::string ptx;
    std::vector<std::string> symbols;  // of Unit::addresses
    std::string log;
    schema::ToolT tool;
  };
  // `number` tells apart the units of one link, and is 0 for a unit that stands alone.
  Translation translate(const Unit& unit, const std::string& version, const std::vector<std::string>& more_options,
                        size_t number = 0) const;

  struct Cubin {
    std::string bytes;
    std::map<std::string, schema::Usage> usage;  // by symbol; its `architecture` is not set
  };
  Cubin assemble(const Unit& unit, std::string ptx, const std::string& version,
                 const std::vector<std::string>& more_options) const;

  // Each is a cubin or PTX.
  Image pack(const Unit& unit, std::map<Architecture, std::string> code, std::vector<schema::ToolT>& tools) const;

  // A cubin with debug information and no code.
  std::string probe(Unit unit, const Architecture& architecture) const;
  // As nvcc's device pass sees it.
  std::string preprocess(const Unit& unit, const std::string& version) const;

  const CudaToolkit& toolkit() const { return toolkit_; }
  // Whether a name in the line information of the unit's PTX is one of the toolkit's headers.
  bool is_toolkit_file(Unit unit, const std::string& name) const;

 private:
  bool takes_nvcc(const Unit& unit) const;
  Translation translate_with_nvrtc(Unit unit, const std::string& version, size_t number) const;
  Translation translate_with_nvcc(const Unit& unit, const std::string& version, size_t number) const;
  Job nvcc_job(const Unit& unit, const std::string& architecture, std::vector<std::string> arguments) const;
  Job ptxas_job(const Unit& unit, const std::string& architecture) const;

  CudaToolkit toolkit_;
  std::shared_future<Nvcc> nvcc_;  // found at first use, since NVRTC needs no host compiler
  Runner& runner_;
};

bool has_line_information(const Unit& unit);

}  // namespace accy::generator
