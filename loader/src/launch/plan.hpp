// An entry made ready for one device. plan.cpp flattens it at load, plan_check.cpp checks each call against it, and
// refusal.cpp words what it refuses.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/types.hpp"
#include "launch/occupancy.hpp"
#include "launch/signature.hpp"

namespace accy::loader {

struct Operand {
  enum Kind : uint8_t {
    InFrame,    // its value lies at `offset` in the Frame
    ByAddress,  // the address of its value lies there
    Converted,  // slot `index`, as `type`
    Chosen,     // the buffer whose number is in slot `index`
    Part,       // the same, plus the bytes in slot `offset`
  };
  Kind kind;
  bool is_buffer;
  uint16_t index;
  uint32_t offset;
  accy_type type;

  // Where the operand's value is. `spare` holds one that had to be computed.
  void* locate(Frame& frame, uint64_t& spare) const {
    void* place = reinterpret_cast<char*>(&frame) + offset;
    if (kind == InFrame) [[likely]] {
      return place;
    }
    if (kind == ByAddress) return reinterpret_cast<void*>(*static_cast<uint64_t*>(place));
    if (kind == Chosen) return &frame.range(frame.slots[index].bits).address;
    spare = kind == Part ? frame.range(frame.slots[index].bits).address + frame.slots[offset].bits
                         : scalar_bits(frame.slots[index].bits, type);
    return &spare;
  }
};

// A value in a struct that the loader fills in.
struct StructMember {
  Operand value;
  uint32_t offset;  // in the Frame
  uint32_t bytes;
};

using Dimensions = std::array<uint32_t, 3>;

struct Step {
  using Slots = std::array<uint16_t, 3>;

  const char* name() const { return about->name() != nullptr ? about->name()->c_str() : "fill"; }

  schema::StepKind kind;
  bool clustered = false;
  bool cooperative = false;
  bool has_parts = false;
  uint16_t when = 0;
  uint16_t resident_blocks = 0;  // the slot, if the grid reads it
  Slots grid{}, block{}, cluster{};
  uint16_t shared_bytes = 0;
  std::vector<Operand> operands;  // of a fill or a copy, all but the count
  std::vector<Operand> unproven;  // those whose slot a call might leave unusable
  std::vector<StructMember> members;
  uint32_t structs_offset = 0, structs_bytes = 0;  // where in the Frame its structs are filled in
  uint16_t count = 0;                              // fills and copies: the slot of their count
  uint32_t repeats = 1;                            // fills: values per element
  const schema::Step* about = nullptr;

  // Set by the device.
  void* handle = nullptr;           // the function, or a GPU variable's address
  uint64_t max_bytes = UINT64_MAX;  // of a copy, or of a kernel's dynamic shared memory
  uint32_t max_threads = 1024;
  bool overlap = false;
  Occupancy occupancy;  // on a GPU, if the step is cooperative or reads it
};

// Invalid and negative values become one that exceeds every limit.
inline constexpr uint64_t kUnusable = UINT64_MAX;
inline uint64_t size_in(Slot slot) { return slot.valid && slot.bits >= 0 ? slot.bits : kUnusable; }

// A grid, a block or a cluster, before it is checked.
struct Sizes {
  Sizes(const Step::Slots& slots, const Frame& frame)
      : x(size_in(frame.slots[slots[0]])), y(size_in(frame.slots[slots[1]])), z(size_in(frame.slots[slots[2]])) {}

  // Each is from 1 to its limit.
  bool within(uint64_t max_x, uint64_t max_y, uint64_t max_z) const {
    return x - 1 < max_x && y - 1 < max_y && z - 1 < max_z;
  }
  bool is_unusable() const { return std::max({x, y, z}) == kUnusable; }
  uint64_t volume() const { return x * y * z; }

  uint64_t x, y, z;
};

inline Dimensions dimensions(const Step::Slots& slots, const Frame& frame) {
  const auto at = [&](int axis) { return static_cast<uint32_t>(frame.slots[slots[axis]].bits); };
  return {at(0), at(1), at(2)};
}

// The address of each of a step's parameters, as the driver and host images take them.
class Parameters {
 public:
  Parameters(const Step& step, Frame& frame) {
    if (step.structs_bytes != 0) [[unlikely]] {
      fill_structs(step, frame);
    }
    size_t i = 0;
    for (const Operand& operand : step.operands) {
      addresses_[i] = operand.locate(frame, spare_[i]);
      ++i;
    }
  }
  Parameters(const Parameters&) = delete;

  void** addresses() { return addresses_; }

 private:
  static void fill_structs(const Step& step, Frame& frame);

  void* addresses_[program::kMaxArguments];
  uint64_t spare_[program::kMaxArguments];
};

// What a fill or a copy moves.
class Transfer {
 public:
  Transfer(const Step& step, Frame& frame);
  Transfer(const Transfer&) = delete;

  uint64_t buffer = 0;             // the one filled or copied; 0 when a scalar is copied
  std::span<const uint8_t> value;  // the fill's value, or the scalar's bytes
  uint64_t count;                  // of values filled, or of bytes copied

 private:
  uint64_t spare_ = 0;
};

class Plan {
 public:
  static constexpr uint64_t kWorkspaceAlignment = 256;

  Plan(const accy_entry& entry, const accy_device_info& device, Statics statics);

  // For a device that is only described, in place of binding the steps.
  void estimate_limits(const accy_device_info& device);

  const accy_entry& entry() const { return signature_.entry(); }
  size_t slot_count() const { return slot_count_; }
  // Whether this takes every alignment and aliasing of buffers that an interchangeable plan does.
  bool takes_the_addresses_of(const Plan& other) const;

  // Interchangeable plans read alike, so one reading serves them all.
  void read(Arguments args, Frame& frame) const { signature_.read(args, frame); }

  // Each of these checks more than the one before, and sets the size of the frame's workspace.
  // The bounds and requirements.
  Refusal admit_scratch(Frame& frame) const;
  // The device's limits too. It looks at no buffer.
  Refusal admit_scalars(Frame& frame) const;
  // All but the workspace. It leaves in `frame` what running the call needs.
  Refusal admit_call(Frame& frame) const;
  // For a call that needs one. It comes last, so that a caller who grows its workspace on this error never does so for
  // a call that is wrong anyway.
  void check_workspace(Frame::Range lent, const Frame& frame) const;
  // Moves the scratch buffers of an admitted call to a workspace that is known to suit it.
  void place_workspace(uint64_t address, Frame& frame) const;

  // What each of the step's parameters, and then each of its members, may touch in an admitted call.
  std::vector<accy_host_buffer> describe_buffers(const Step& step, const Frame& frame) const;

  // Tells the images of the steps how they are used. Only the first use of each kind writes anything.
  void note_use(LoadedImage::Use use) const {
    const std::atomic_ref noted(noted_uses_);
    if ((noted.load(std::memory_order_relaxed) & use) != 0) return;
    for (LoadedImage* image : images) image->uses |= use;
    noted |= use;
  }

  // `frame` is as the refusal left it.
  Reason reason_for(Refusal refusal, const Frame& frame) const;
  [[noreturn]] void fail_refused(Refusal refusal, const Frame& frame) const;

  const char* target;
  std::vector<Step> steps;  // without those that never run on this device
  const accy_device* bound_to = nullptr;
  std::vector<LoadedImage*> images;  // set by a GPU
  Lock* variables = nullptr;         // set by the device if the steps write an image's variables

 private:
  struct Buffer {
    std::span<const uint16_t> shape;
    accy_type type;
    uint32_t element_bytes;
    uint32_t alignment_mask;
    uint8_t argument;
    uint8_t position;  // in the call
    bool written;
    bool optional;
  };
  struct Pair {
    uint8_t written, other;  // arguments
    bool may_alias;
  };

  Plan(const accy_entry& entry, const accy_device_info& device, Statics statics, Specializer specializer);
  void add_buffers(Statics statics, Specializer& specializer);
  void add_step(const schema::Step& about, Statics statics, Specializer& specializer);
  Operand make_operand(Step& step, const schema::Operand& about, Statics statics, Specializer& specializer) const;
  bool is_buffer_number(int64_t number) const;
  const char* buffer_name(int64_t number) const;

  Refusal evaluate(Frame& frame) const;
  Refusal evaluate_by_device(const Frame& frame) const;
  Refusal lay_out_scratch(Frame& frame) const;
  void measure_workspace(Frame& frame) const;
  Refusal::Cause check_buffer(const Buffer& buffer, Frame& frame) const;
  Refusal check_buffers(Frame& frame) const;
  // Each sets `runs` if the step has work to do.
  Refusal::Cause check_step(const Step& step, const Frame& frame, bool& runs) const;
  Refusal::Cause check_kernel(const Step& step, const Frame& frame, bool& runs) const;
  bool check_transfer(const Step& step, const Frame& frame) const;
  // The first whose address lies outside its buffer; else null.
  static const Operand* stray_part(const Step& step, const Frame& frame);
  uint64_t blocks_per_sm(const Step& step, const Frame& frame) const;

  // Whether it is for a computed value that is invalid or negative, rather than one beyond a limit.
  bool is_of_unusable_value(Refusal refusal, const Frame& frame) const;
  Reason reason_of_step(Refusal refusal, const Frame& frame) const;
  Reason reason_of_buffer(Refusal refusal, const Frame& frame) const;

  Signature signature_;
  Program program_;       // what the signature's leaves to compute
  Program grid_program_;  // what waits for the steps' resident blocks
  const schema::Plan* about_;
  uint32_t slot_count_;
  uint32_t argument_count_;
  uint32_t max_cluster_blocks_;
  uint32_t gpu_sm_count_;           // 0 on a host
  bool depends_on_device_ = false;  // it reads resident blocks, or may lack code for a call
  bool lacks_facts_ = false;        // the description left out one that the program may read
  bool is_self_sized_ = false;      // its one step is a native function that sizes the workspace
  mutable uint8_t noted_uses_ = 0;  // not an atomic, since plans are moved
  std::vector<Buffer> buffers_;
  std::vector<Pair> pairs_;
  std::vector<uint16_t> scratch_;  // the slots of their sizes
};

}  // namespace accy::loader
