// `accy init`: drafts a manifest, and a family for each kernel of some source files.
#include <iostream>

#include "commands/build.hpp"
#include "draft/family_text.hpp"
#include "draft/from_ready_code.hpp"
#include "draft/from_source.hpp"
#include "model/catalog.hpp"
#include "model/sources.hpp"
#include "report/text.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

Draft read_kernels(const InitOptions& options) {
  Draft draft{.sources = {options.sources.begin(), options.sources.end()}, .project = options};
  const bool is_ready = is_ready_code(options.sources[0]);
  for (const std::string& source : options.sources) {
    if (!fs::is_regular_file(source)) fail("there is no file ", source);
    if (is_ready_code(source) != is_ready) throw UsageError("give either CUDA sources, or .ptx and .cubin files");
  }
  if (is_ready) {
    add_ready_kernels(draft);
  } else {
    Problems none;
    Compiler compiler(options, {}, none);
    for (const std::string& source : options.sources) add_source_kernels(source, compiler.cuda_tools(), draft);
  }
  if (draft.kernels.empty()) fail("found no __global__ function in ", join(options.sources, ", "));
  return draft;
}

// It must differ from the built-in families, and from those of overloads and other namespaces.
std::string family_name(const std::string& prefix, const std::string& kernel, std::set<std::string>& taken) {
  const std::string wanted = concat(as_identifier(replace_all(prefix, "]", "")), '.', as_identifier(kernel));
  const std::string base = Catalog().try_find(wanted) != nullptr ? "my_" + wanted : wanted;
  std::string name = base;
  for (int number = 2; !taken.insert(name).second; ++number) name = concat(base, '_', number);
  return name;
}

}  // namespace

void init(const InitOptions& options) {
  const fs::path folder = options.output, manifest_file = folder / "kernels.yaml", family_file = folder / "family.yaml";
  const auto refuse_to_replace = [&] {
    for (const fs::path& file : {manifest_file, family_file}) {
      if (fs::exists(fs::symlink_status(file))) fail(file.string(), " exists already; name another folder with -o");
    }
  };
  refuse_to_replace();
  const DeferredInterrupts interrupts;
  const Draft draft = read_kernels(options);

  std::string manifest = "families: [.]\ninstances:\n";
  std::string families =
      "# In each family that you build, replace the marked values. A shape is a buffer's size in elements, such as "
      "[n]. A grid\n"
      "# counts blocks, such as [\"ceil_div(n, 256)\"]. Change `inout` to `out` where the kernel only writes.\n";
  std::set<std::string> taken;
  for (const DraftKernel& kernel : draft.kernels) {
    const std::string name =
        family_name((kernel.ready_files.empty() ? draft.sources : kernel.ready_files)[0].stem(), kernel.name, taken);
    manifest += concat("  - family: ", name, '\n');
    families += '\n' + family_text(name, kernel, draft, folder);
  }
  refuse_to_replace();
  OutputFile manifest_output(manifest_file), family_output(family_file);
  manifest_output.write(manifest);
  family_output.write(families);
  family_output.commit();
  manifest_output.commit();
  std::cerr << concat(family_file.string(), ": ", count_text(taken.size(), "family", "families"), ". Replace each ",
                      kUnfinished, " in those that ", manifest_file.string(), " lists, then run `accy build` on it.\n");
}

}  // namespace accy::generator
