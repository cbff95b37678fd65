// What a back end makes of a module.
#pragma once

#include <memory>

#include "bundle/contents.hpp"
#include "compile/module.hpp"
#include "ptx/module.hpp"

namespace accy::generator {

struct Symbol {
  std::string name;
  std::vector<schema::Usage> usage;  // of a kernel, on each GPU
};

// A module's program for one GPU.
struct ModulePtx {
  std::string text;
  std::map<std::string, std::string> symbols;  // by the name of a use
  std::vector<schema::ToolT> tools;
};

struct CompiledModule {
  enum class Kind {
    Fatbin,
    Interpreted,  // for the emulator
    Translated,   // for `cpu: emulated`
    Native
  };

  const Module* module = nullptr;
  Kind kind{};
  std::vector<Image> images;              // one, or one for each CPU level
  std::map<std::string, Symbol> symbols;  // by the name of a use, if it is for any of these images
  std::vector<schema::ToolT> tools;
  std::vector<std::string> remarks;  // for -v
  // By CUDA version, such as "90". It is kept only if check_overlaps() needs it.
  std::map<std::string, std::unique_ptr<const ptx::Module>> ptx;
};

// Names the image. The name ends in a hash of the bytes, so bundles that share a name share the image.
Image named_image(const std::string& stem, Image image);

// The same figures, for the code at this index of an image.
inline schema::Usage on_architecture(uint32_t index, const schema::Usage& usage) {
  return {index, usage.registers(), usage.shared_bytes(), usage.stack_bytes(), usage.spill_bytes()};
}

schema::ToolT tool_record(const std::string& name, const std::string& version, const std::vector<std::string>& options);

}  // namespace accy::generator
