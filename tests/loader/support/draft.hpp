// Makes bundles with no generator, so that tests can write any metadata, right or wrong.
#pragma once

#include <accy/accy.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "bundle_generated.h"

namespace accy::test {

using schema::Access;
using schema::Op;
using schema::Operand;
using SlotIndex = uint16_t;

struct Declared {
  std::string name;
  Access access;
  accy_type type;
};

// Every step's name is also its symbol, in both kinds of image.
class EntryDraft {
 public:
  EntryDraft(const std::string& target, const std::vector<Declared>& arguments);
  explicit EntryDraft(const schema::EntryT& generated);
  EntryDraft(const EntryDraft& other);
  ~EntryDraft();

  schema::ArgumentT& argument(const std::string& name);
  SlotIndex operator[](const std::string& argument_name);
  SlotIndex constant(int64_t value);
  SlotIndex fact(schema::Fact fact);
  SlotIndex real(double value);
  SlotIndex apply(Op op, SlotIndex a, SlotIndex b);
  SlotIndex apply(Op op, SlotIndex a, SlotIndex b, SlotIndex c);

  // An argument or a scratch buffer of `plan`.
  Operand pass(const std::string& name);
  static Operand value(SlotIndex slot, accy_type type) { return {schema::Source::Value, slot, type}; }

  void bound(const std::string& name, int64_t min, int64_t max);
  void require(SlotIndex slot, const std::string& text, uint64_t arguments);
  void parameter(const std::string& name, const std::string& value, bool tunable, bool is_default);
  void scratch(const std::string& name, SlotIndex bytes);
  schema::StepT& step(schema::StepKind kind, const std::string& name, const std::vector<Operand>& operands);
  schema::StepT& kernel(const std::string& name, const std::vector<Operand>& operands, SlotIndex blocks,
                        SlotIndex threads);
  schema::StepT& fill(const std::string& buffer, Operand with, SlotIndex count);
  schema::StepT& copy(const std::string& from, const std::string& variable, SlotIndex bytes);
  // Later steps and scratch buffers go to the native plan.
  void start_native_plan();

  schema::EntryT about;

 private:
  schema::PlanT& plan() { return about.native ? *about.native : *about.kernels; }
  size_t index_of(const std::string& name);

  size_t constants_used_ = 0;
};

// y[n] += a * x[n], as the kernel `first` in blocks of `threads`. It requires a finite `a`.
EntryDraft saxpy(const std::string& target = "saxpy", int threads = 256);

// An entry with scratch, a fill, a copy to `variable`, a choice of buffers, a conditional step and a native plan.
// It takes out[n] (f32), in[n] (f32, optional), n (u32) and scale (f64).
EntryDraft pipeline();

struct ImageDraft {
  schema::ImageT about;
  std::string bytes;
};

// Valid headers around a payload that means nothing.
ImageDraft fatbin(const std::vector<std::string>& architectures = {"sm_90", "compute_75"});
ImageDraft shared_object(const std::string& bytes, schema::CpuLevel level = schema::CpuLevel::Baseline);

// Every entry gets every image: a fatbin for CUDA, the first shared object for the emulator, and all for the CPU.
// `edit` sees the metadata last, and the checksums are right whatever it does.
std::string pack(const std::vector<EntryDraft>& entries, const std::vector<ImageDraft>& images,
                 const std::function<void(schema::BundleT&)>& edit = {});

// Sets the file's size and all of its checksums, as far as they can be found.
void reseal(std::string& bundle);

}  // namespace accy::test
