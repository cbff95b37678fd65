#include "call.hpp"

#include <algorithm>
#include <cstring>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include "run.hpp"

namespace accy::conformance {
namespace {

constexpr std::size_t kGuardBytes = 1024;  // keeps the 256-byte alignment
constexpr int kGuard = 0xFD;               // huge or NaN as a float, negative as an index
constexpr int kPoison = 0xFF;
constexpr std::size_t kMaxGuardedWorkspace = 1 << 28;  // spares large cases a second copy

// Takes turns between all ones, noise and zeros: a stale flag or counter looks valid in at least one of them.
void poison_workspace(std::byte* bytes, std::size_t size) {
  static std::uint64_t turn = 0;
  Random random(++turn);
  std::memset(bytes, turn % 3 == 0 ? 0 : kPoison, size);
  if (turn % 3 != 1) return;
  for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
    const std::uint64_t noise = random.bits();
    std::memcpy(bytes + at, &noise, std::min(sizeof noise, size - at));
  }
}

}  // namespace

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  const auto array = std::make_shared<Array<std::byte>>(current_run().device, bytes);
  return {array, array->data()};
}

void upload(void* to, const void* from, std::size_t bytes) {
  check(accy_copy_to_device(current_run().device.get(), to, from, bytes, nullptr));
}

void download(void* to, const void* from, std::size_t bytes) {
  check(accy_copy_to_host(current_run().device.get(), to, from, bytes, nullptr));
}

void fill_with(void* to, const void* element, std::size_t element_bytes, std::size_t count) {
  constexpr std::size_t kPiece = 1 << 22;
  std::vector<std::byte> piece(std::min(count, kPiece) * element_bytes);
  for (std::size_t at = 0; at < piece.size(); at += element_bytes) std::memcpy(&piece[at], element, element_bytes);
  for (std::size_t done = 0; done < count; done += kPiece) {
    upload(static_cast<std::byte*>(to) + done * element_bytes, piece.data(),
           std::min(kPiece, count - done) * element_bytes);
  }
}

Call::Call(const accy_kernel* kernel, const std::vector<Argument>& arguments) : kernel_(kernel) {
  for (const Argument& argument : arguments) {
    accy_arg arg = argument.arg;
    if (argument.role != Argument::Role::kScalar && argument.role != Argument::Role::kResident) {
      arg.value = reinterpret_cast<std::uintptr_t>(place(argument, args_.size()));
    }
    args_.push_back(arg);
  }
  argument_regions_ = regions_.size();
  upload();
  place_workspace();
}

Call::Region& Call::add_region(std::string name, std::size_t bytes, std::size_t shift_bytes) {
  const std::size_t guard = current_run().bare ? 0 : kGuardBytes;
  Region& region = regions_.emplace_back();
  region.name = std::move(name);
  region.start = guard + shift_bytes;
  region.bytes = bytes;
  region.image.assign(region.start + bytes + guard, std::byte{kGuard});
  region.memory = allocate(region.image.size());
  std::fill_n(region.image.begin() + region.start, bytes, std::byte{kPoison});
  return region;
}

std::byte* Call::place(const Argument& argument, std::size_t position) {
  if (argument.arg.length == 0 && argument.shift == 0) return nullptr;
  const std::size_t element = accy_type_size(argument.arg.type);
  void* vector = reinterpret_cast<void*>(argument.arg.value);
  const auto same = std::find_if(regions_.begin(), regions_.end(),
                                 [&](const Region& region) { return region.bytes > 0 && region.vector == vector; });
  Region& region = same != regions_.end() ? *same
                                          : add_region("argument " + std::to_string(position),
                                                       argument.arg.length * element, argument.shift * element);
  region.vector = vector;
  if (argument.role != Argument::Role::kOut) {
    std::copy_n(static_cast<const std::byte*>(vector), region.bytes, region.image.begin() + region.start);
  }
  if (argument.role != Argument::Role::kIn) region.is_written = true;
  return region.data();
}

void Call::place_workspace() {
  // A call that is refused here is refused by the launch too, which is where the test looks.
  if (accy_kernel_workspace_size(kernel_, args_.data(), args_.size(), &workspace_bytes_) != ACCY_OK) return;
  if (workspace_bytes_ == 0) return;
  if (current_run().bare || workspace_bytes_ > kMaxGuardedWorkspace) {
    bare_workspace_ = allocate(workspace_bytes_);
    workspace_ = bare_workspace_.get();
    return;
  }
  Region& region = add_region("the workspace", workspace_bytes_, 0);
  region.is_written = true;
  poison_workspace(&region.image[region.start], region.bytes);
  conformance::upload(region.memory.get(), region.image.data(), region.image.size());
  workspace_ = region.data();
}

void Call::upload() {
  for (std::size_t i = 0; i < argument_regions_; ++i) {
    conformance::upload(regions_[i].memory.get(), regions_[i].image.data(), regions_[i].image.size());
  }
}

void Call::scramble() {
  static constexpr std::byte kZeros[4096] = {};
  for (std::size_t i = 0; i < argument_regions_; ++i) {
    conformance::upload(regions_[i].data(), kZeros, std::min(sizeof kZeros, regions_[i].bytes));
  }
}

// Lets AddressSanitizer catch stray reads, which leave no trace in a guard zone.
void Call::set_guards_poisoned([[maybe_unused]] bool poisoned) const {
#ifdef __SANITIZE_ADDRESS__
  if (on_cuda()) return;
  const auto mark = poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region;
  for (const Region& region : regions_) {
    mark(region.memory.get(), region.start);
    mark(region.data() + region.bytes, region.image.size() - region.start - region.bytes);
  }
#endif
}

accy_status Call::launch(void* stream) const {
  set_guards_poisoned(true);
  const accy_status status = accy_launch(kernel_, args_.data(), args_.size(), workspace_, workspace_bytes_, stream);
  set_guards_poisoned(false);
  return status;
}

void Call::verify(bool is_refused) const {
  for (const Region& region : regions_) {
    const auto require_unchanged = [&](std::size_t begin, std::size_t end) {
      if (begin == end) return;
      std::vector<std::byte> now(end - begin);
      download(now.data(), region.memory.get() + begin, now.size());
      if (std::memcmp(now.data(), &region.image[begin], now.size()) == 0) return;
      const auto changed = std::mismatch(now.begin(), now.end(), region.image.begin() + begin).second;
      const std::ptrdiff_t byte = changed - (region.image.begin() + region.start);
      FAIL("a forbidden write at byte ", byte, " of ", region.name, ", which has ", region.bytes, " bytes");
    };
    if (region.is_written && !is_refused) {
      require_unchanged(0, region.start);
      require_unchanged(region.start + region.bytes, region.image.size());
    } else {
      require_unchanged(0, region.image.size());
    }
  }
}

void Call::deliver() const {
  for (const Region& region : regions_) {
    if (region.is_written && region.vector != nullptr) download(region.vector, region.data(), region.bytes);
  }
}

}  // namespace accy::conformance
