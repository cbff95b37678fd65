#include "compile/overlap.hpp"

namespace accy::generator {

OverlapCheck::OverlapCheck(const std::vector<Member>& members) {
  for (const Member& member : members) {
    for (const Use& use : member.code->uses) {
      if (!use.step->overlap) continue;
      overlapping_.push_back(&use);
      involved_.insert(use.step);
      for (const Predecessor& predecessor : use.predecessors) involved_.insert(predecessor.step);
    }
  }
}

void OverlapCheck::add_code(const Module& module, const Architecture& architecture, const std::string& ptx) {
  constexpr int kFirstWithOverlap = 90;
  if (architecture.capability < kFirstWithOverlap) return;
  std::shared_ptr<const PtxModule> code;
  for (const auto& [name, uses] : module.uses) {
    for (const Use* use : uses) {
      if (!involved_.contains(use->step)) continue;
      if (!code) code = std::make_shared<const PtxModule>(ptx);
      const std::lock_guard lock(mutex_);
      by_version_[architecture.cuda_version()][use->step] = code;
    }
  }
}

void OverlapCheck::run() {
  for (const auto& [version, code] : by_version_) {
    for (const Use* use : overlapping_) {
      if (code.contains(use->step)) check(*use, code, version);
    }
  }
}

void OverlapCheck::check(const Use& use, const CodeOfSteps& code, const std::string& version) {
  const schema::StepT& step = *use.step;
  const PtxModule* own = code.at(&step).get();
  const std::set<std::string>& reads = constant_reads_.get({own, step.symbol}, [&] {
    if (!own->waits_for_previous_kernel(step.symbol)) {
      fail_at(use.place, step.name, " has `overlap`, but on sm_", version, " it never waits for the kernel before it. ",
              "Call accy::wait_for_previous_kernel(), of <accy/memory.cuh>, before it touches global memory.");
    }
    return own->memory_read_as_constant(step.symbol);
  });
  if (reads.empty()) return;

  for (const Predecessor& predecessor : use.predecessors) {
    const schema::StepT& earlier = *predecessor.step;
    if (!code.contains(&earlier)) continue;  // the entry is another shard's
    const PtxModule* other = code.at(&earlier).get();
    const auto refuse_if_written = [&](const std::string& memory, const std::string& text) {
      if (!writes_.get({other, earlier.symbol}, [&] { return other->memory_written(earlier.symbol); }).contains(memory))
        return;
      fail_at(use.place, step.name, " has `overlap`, and reads ", text, " as read-only memory, which ", earlier.name,
              " may still be writing: the compiler can move such a read above the wait. ",
              "Read it through a pointer that is not `const __restrict__`, and without __ldg.");
    };
    for (const auto& [theirs, ours] : predecessor.shared_buffers) {
      if (reads.contains(parameter_name(step.symbol, ours)))
        refuse_if_written(parameter_name(earlier.symbol, theirs), use.passed[ours].text);
    }
    for (const std::string& memory : reads) {
      if (other == own && !memory.starts_with(step.symbol + "_param_"))
        refuse_if_written(memory, "the variable " + memory);
    }
  }
}

}  // namespace accy::generator
