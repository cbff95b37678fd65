#include "compile/overlap.hpp"

#include "ptx/accesses.hpp"
#include "support/once.hpp"

namespace accy::generator {
namespace {

// A step's kernel, in the PTX for one GPU.
struct Kernel {
  const Use* use;
  const ptx::Module* module;
  std::string symbol;

  std::pair<const ptx::Module*, std::string> key() const { return {module, symbol}; }
};

class OverlapCheck {
 public:
  // `kernels` holds all of one entry's, by their step.
  void check(const Kernel& kernel, const std::map<size_t, Kernel>& kernels, const std::string& version) {
    const Use& use = *kernel.use;
    if (use.overlap == Overlap::Any) return check_behind_any(kernel, version);
    const Names& reads = constant_reads_.get(kernel.key(), [&] {
      if (!ptx::waits_for_previous_kernel(*kernel.module, kernel.symbol)) {
        fail_at(use.place, use.name, " has `overlap`, but on sm_", version,
                " it never waits for the kernel before it. ",
                "Call accy::wait_for_previous_kernel(), of <accy/memory.cuh>, before it touches global memory.");
      }
      return ptx::memory_read_as_constant(*kernel.module, kernel.symbol);
    });
    for (const Predecessor& predecessor : use.predecessors) {
      if (!kernels.contains(predecessor.step)) continue;  // it is for other GPUs
      const Kernel& earlier = kernels.at(predecessor.step);
      for (const auto& [theirs, ours] : predecessor.shared_buffers) {
        if (reads.contains(ptx::parameter_name(kernel.symbol, ours)))
          refuse_if_written(use, use.passed[ours].text, earlier, ptx::parameter_name(earlier.symbol, theirs));
      }
      for (const std::string& memory : reads) {
        const bool is_shared_variable =
            earlier.module == kernel.module && !memory.starts_with(kernel.symbol + "_param_");
        if (is_shared_variable) refuse_if_written(use, "the variable " + memory, earlier, memory);
      }
    }
  }

 private:
  using Names = std::set<std::string>;

  // Nothing is known of the previous kernel, so all memory counts as written by it.
  static void check_behind_any(const Kernel& kernel, const std::string& version) {
    const Use& use = *kernel.use;
    if (!ptx::waits_first(*kernel.module, kernel.symbol)) {
      fail_at(use.place, use.name, " has `overlap: any`, but on sm_", version,
              " it does not begin by waiting for the kernel before it. ",
              "Make accy::follow_previous_kernel(), of <accy/memory.cuh>, its first statement.");
    }
    if (ptx::reads_as_constant(*kernel.module, kernel.symbol)) {
      fail_at(use.place, use.name, " has `overlap: any`, and reads read-only memory, which the kernel before it ",
              "may still be writing: the compiler can move such a read above the wait. ",
              "Take `__restrict__` off its pointers, and use no __ldg, texture or __constant__ variable.");
    }
  }

  void refuse_if_written(const Use& reader, const std::string& text, const Kernel& writer, const std::string& memory) {
    if (!writes_.get(writer.key(), [&] { return ptx::memory_written(*writer.module, writer.symbol); }).contains(memory))
      return;
    fail_at(reader.place, reader.name, " has `overlap`, and reads ", text, " as read-only memory, which ",
            writer.use->name, " may still be writing: the compiler can move such a read above the wait. ",
            "Read it through a pointer that is not `const __restrict__`, and without __ldg.");
  }

  // Many entries share a kernel.
  Once<std::pair<const ptx::Module*, std::string>, Names> constant_reads_, writes_;
};

}  // namespace

void check_overlaps(const std::vector<const EntryCode*>& entries, const std::vector<CompiledModule>& compiled) {
  std::map<const Code*, const CompiledModule*> fatbins;
  for (const CompiledModule& each : compiled) {
    if (each.ptx.empty()) continue;
    for (const Member& member : each.module->members) fatbins[member.code] = &each;
  }
  OverlapCheck overlaps;
  for (const EntryCode* entry : entries) {
    if (fatbins.empty() || !entry->has_overlap()) continue;
    std::map<std::string, std::map<size_t, Kernel>> by_version;
    for (const Code& code : entry->kernels) {
      if (!fatbins.contains(&code)) continue;
      const CompiledModule& fatbin = *fatbins.at(&code);
      for (const auto& [version, module] : fatbin.ptx) {
        for (const Use& use : code.uses) {
          if (use.restriction.admits(Architecture::parse("sm_" + version, {})))
            by_version[version][use.step] = {&use, module.get(), fatbin.symbols.at(use.name).name};
        }
      }
    }
    for (const auto& [version, kernels] : by_version) {
      for (const auto& [step, kernel] : kernels) {
        if (kernel.use->overlap != Overlap::None) overlaps.check(kernel, kernels, version);
      }
    }
  }
}

}  // namespace accy::generator
