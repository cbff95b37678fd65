#include "fibers.hpp"

#include <sys/mman.h>
#include <unistd.h>

// The public fiber class keeps its state on the stacks and unwinds them. This layer under it is a bare switch.
#include <boost/context/detail/fcontext.hpp>

#ifdef ACCY_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace accy::emulator {
namespace {

namespace context = boost::context::detail;

constexpr size_t kStackBytes = size_t{256} << 10;
constexpr size_t kGuardBytes = size_t{64} << 10;
constexpr int kInstallGuard = 102;  // MADV_GUARD_INSTALL, since Linux 6.13

// A guard, a stack, and a page within which the stack's top varies. With that page, and with tops at different
// offsets, the stacks do not all compete for the same few sets of the TLB and the cache.
size_t slot_bytes() { return kGuardBytes + kStackBytes + getpagesize(); }
size_t top_offset(unsigned index) { return index * 7 % 48 * 64; }

// Set for the instant in which a fiber starts, as it has no other way to find its owner. Not zero: see runtime.hpp.
// Unless it is marked as used, Clang drops the member that nothing reads.
constinit ACCY_PER_BLOCK struct {
  Fibers* owner = nullptr;
  bool nonzero = true;
} starting __attribute__((used));

}  // namespace

// Both come back in the same two registers.
static_assert(sizeof(Resumption) == sizeof(context::transfer_t) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

// Given our own types, the switch can be a tail call.
Fibers::Fibers() : jump_(reinterpret_cast<decltype(jump_)>(reinterpret_cast<void (*)()>(&context::jump_fcontext))) {}

Fibers::~Fibers() { unmap(); }

bool Fibers::guards_cost_mappings() { return madvise(nullptr, 0, kInstallGuard) != 0; }

void Fibers::unmap() {
  if (stacks_ != nullptr) munmap(stacks_, capacity_ * slot_bytes());
  stacks_ = nullptr;
  capacity_ = guarded_ = 0;
}

bool Fibers::open(unsigned count, Body body, void* closure) {
  if (count > capacity_) {
    unmap();
    void* stacks = mmap(nullptr, count * slot_bytes(), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stacks == MAP_FAILED) return false;
    madvise(stacks, count * slot_bytes(), MADV_NOHUGEPAGE);
    stacks_ = static_cast<char*>(stacks);
    capacity_ = count;
  }
  body_ = body;
  closure_ = closure;
  parked_ = &worker.parked;
  current_ = &host_;
  starting.owner = this;
  return true;
}

Fiber* Fibers::create() {
  char* guard = stacks_ + created_ * slot_bytes();
  if (created_ == guarded_) {
    if (madvise(guard, kGuardBytes, kInstallGuard) != 0) {
      if (mprotect(guard, kGuardBytes, PROT_NONE) != 0) return nullptr;
      split_ = true;
    }
    ++guarded_;
  }
  char* stack = guard + kGuardBytes;
  const size_t size = slot_bytes() - kGuardBytes - top_offset(created_);
  Fiber& fiber = fibers_[created_++];
  fiber = {context::make_fcontext(stack + size, size,
                                  [](context::transfer_t from) { enter(reinterpret_cast<uintptr_t>(from.fctx)); }),
           nullptr};
#ifdef ACCY_ADDRESS_SANITIZER
  fiber.stack = stack;
  fiber.stack_size = size;
#endif
  return &fiber;
}

void Fibers::enter(Resumption resumption) {
  Fibers& self = *starting.owner;
#ifdef ACCY_ADDRESS_SANITIZER
  self.land(resumption);
#endif
  resume(resumption);
  self.body_(self.closure_);
  __builtin_unreachable();
}

void Fibers::close() {
#ifdef ACCY_ADDRESS_SANITIZER
  // Each fiber leaves for good, which frees its fake stack. The frames that it abandons are still marked.
  closing_ = true;
  for (unsigned index = 0; index < created_; ++index) {
    Fiber& fiber = fibers_[index];
    resume(switch_to(fiber, 0));
    const char* top = static_cast<const char*>(fiber.stack) + fiber.stack_size;
    __asan_unpoison_memory_region(fiber.context, top - static_cast<const char*>(fiber.context));
  }
  closing_ = false;
#endif
  idle_ = nullptr;
  created_ = 0;
  // Idle workers of many images must not use up the process's mappings.
  if (split_) {
    mprotect(stacks_, guarded_ * slot_bytes(), PROT_READ | PROT_WRITE);
    guarded_ = 0;
    split_ = false;
  }
}

#ifdef ACCY_ADDRESS_SANITIZER
Resumption Fibers::annotated_jump(Fiber& source, Fiber& target, uint64_t result) {
  previous_ = &source;
  const bool leaving = closing_ && &target == &host_;
  __sanitizer_start_switch_fiber(leaving ? nullptr : &source.fake_stack, target.stack, target.stack_size);
  const Resumption resumption = jump_(target.context, result);
  land(resumption);
  return resumption;
}

void Fibers::land(Resumption resumption) {
  __sanitizer_finish_switch_fiber(current_->fake_stack, &previous_->stack, &previous_->stack_size);
  if (closing_ && current_ != &host_) {
    resume(resumption);
    switch_to(host_, 0);
  }
}
#endif

}  // namespace accy::emulator
