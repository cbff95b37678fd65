// Reads the input as a manifest and as a family file, and derives what it can.
#include <cstdint>

#include "derive/entries.hpp"
#include "model/family_file.hpp"

using namespace accy::generator;

namespace {

// Families name their sources, which must exist.
const fs::path& family_file() {
  static const TemporaryFolder folder;
  static const fs::path file = [] {
    for (const char* name : {"kernels.cu", "cpu.cpp", "world.h"}) write_file(folder.path() / name, "");
    return folder.path() / "family.yaml";
  }();
  return file;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static Catalog catalog;
  const DeriveContext context{
      catalog,
      [](const Family&, const StructType&) {
        return Layout{24, 8};
      },
      [](const Family&, const auto& constants) { return std::vector<int64_t>(constants.size(), 8); }};
  Problems problems;
  NodePtr document;
  if (!problems.attempt([&] { document = parse_document({data, data + size}, "input"); })) return 0;
  problems.attempt([&] {
    Manifest manifest = read_manifest(document, "input", problems);
    manifest.family_folders.clear();  // the input must not send it through the file system
    derive_entries({manifest}, context, problems);
  });
  problems.attempt([&] {
    const Family family = read_family(document, family_file());
    derive({&family, {}, family.folder(), settle_parameters(family, {}, {})}, context);
  });
  return 0;
}
