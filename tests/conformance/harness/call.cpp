#include "call.hpp"

#include <algorithm>
#include <cstring>

#include "run.hpp"

namespace accy::conformance {
namespace {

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

// One of the test's vectors, and all the arguments that pass it.
struct Buffer {
  void* vector;
  std::size_t bytes;
  std::size_t shift_bytes;
  std::vector<std::size_t> positions;
  bool is_read = false;
  bool is_written = false;
};

std::vector<Buffer> buffers_of(const std::vector<Argument>& arguments) {
  std::vector<Buffer> buffers;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const auto& [role, arg, shift] = arguments[position];
    if (role == Argument::Role::kScalar || role == Argument::Role::kResident) continue;
    const std::size_t element = accy_type_size(arg.type);
    void* vector = reinterpret_cast<void*>(arg.value);
    const auto same = std::find_if(buffers.begin(), buffers.end(),
                                   [&](const Buffer& other) { return other.bytes > 0 && other.vector == vector; });
    Buffer& buffer =
        same != buffers.end() ? *same : buffers.emplace_back(Buffer{vector, arg.length * element, shift * element});
    buffer.positions.push_back(position);
    buffer.is_read = buffer.is_read || role != Argument::Role::kOut;
    buffer.is_written = buffer.is_written || role != Argument::Role::kIn;
  }
  return buffers;
}

}  // namespace

Call::Call(const accy_kernel* kernel, const std::vector<Argument>& arguments, std::size_t copies)
    : kernel_(kernel), copies_(copies) {
  place_arguments(arguments);
  place_workspaces();
}

void Call::place_arguments(const std::vector<Argument>& arguments) {
  for (Copy& copy : copies_) {
    for (const Argument& argument : arguments) copy.args.push_back(argument.arg);
  }

  // A buffer's place in each copy. An empty one that is not shifted has none, and is passed as null.
  const std::vector<Buffer> buffers = buffers_of(arguments);
  std::vector<std::vector<Placed>> places(buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = buffers[i];
    const std::size_t count = buffer.bytes + buffer.shift_bytes == 0 ? 0 : buffer.is_written ? copies_.size() : 1;
    while (places[i].size() < count) {
      Arena& arena = arguments_.empty() || current_run().bare ? arguments_.emplace_back() : arguments_.back();
      const std::string name = "argument " + std::to_string(buffer.positions[0]);
      places[i].push_back(
          {&arena, arena.add(name, buffer.bytes, buffer.shift_bytes, buffer.is_written), buffer.vector});
    }
  }
  for (Arena& arena : arguments_) arena.allocate();

  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = buffers[i];
    for (const Placed& place : places[i]) {
      const std::span<std::byte> initial = place.arena->initial(place.region);
      if (buffer.is_read) {
        std::copy_n(static_cast<const std::byte*>(buffer.vector), initial.size(), initial.data());
      } else {
        std::memset(initial.data(), kPoison, initial.size());
      }
    }
    for (std::size_t copy = 0; copy < copies_.size(); ++copy) {
      const Placed* place = places[i].empty() ? nullptr : &places[i][buffer.is_written ? copy : 0];
      const std::byte* address = place != nullptr ? place->arena->address(place->region) : nullptr;
      for (const std::size_t position : buffer.positions) {
        copies_[copy].args[position].value = reinterpret_cast<std::uintptr_t>(address);
      }
      if (place != nullptr && buffer.is_written) copies_[copy].outputs.push_back(*place);
    }
  }
}

void Call::place_workspaces() {
  // A call that is refused here is refused by the launch too, which is where the test looks.
  const std::vector<accy_arg>& args = copies_[0].args;
  if (accy_kernel_workspace_size(kernel_, args.data(), args.size(), &workspace_bytes_) != ACCY_OK) return;
  if (workspace_bytes_ == 0) return;
  workspace_bytes_ -= ACCY_WORKSPACE_SLACK;  // it is aligned, and the guard zone must follow the last byte in use
  if (current_run().bare || workspace_bytes_ > kMaxGuardedWorkspace) {
    for (Copy& copy : copies_) copy.workspace = bare_workspaces_.emplace_back(allocate(workspace_bytes_)).get();
    return;
  }
  Arena& arena = workspaces_.emplace();
  std::vector<Arena::Region> regions(copies_.size());
  for (Arena::Region& region : regions) region = arena.add("the workspace", workspace_bytes_, 0, true);
  arena.allocate();
  for (std::size_t copy = 0; copy < copies_.size(); ++copy) {
    poison_workspace(arena.initial(regions[copy]).data(), workspace_bytes_);
    copies_[copy].workspace = arena.address(regions[copy]);
  }
  arena.upload();
}

void Call::upload() const {
  for (const Arena& arena : arguments_) arena.upload();
}

void Call::upload_scrambled() const {
  for (const Arena& arena : arguments_) arena.upload_scrambled();
}

void Call::set_guards_poisoned(bool poisoned) const {
  for (const Arena& arena : arguments_) arena.set_guards_poisoned(poisoned);
  if (workspaces_) workspaces_->set_guards_poisoned(poisoned);
}

accy_status Call::launch(std::size_t copy, void* stream) const {
  const Copy& own = copies_[copy];
  set_guards_poisoned(true);
  const accy_status status =
      accy_launch(kernel_, own.args.data(), own.args.size(), own.workspace, workspace_bytes_, stream);
  set_guards_poisoned(false);
  return status;
}

void Call::verify(bool is_refused) {
  for (Arena& arena : arguments_) arena.verify(is_refused);
  if (workspaces_) workspaces_->verify(is_refused);
}

void Call::deliver(std::size_t copy) const {
  for (const Placed& output : copies_[copy].outputs) {
    const std::span<const std::byte> result = output.arena->result(output.region);
    std::copy(result.begin(), result.end(), static_cast<std::byte*>(output.vector));
  }
}

}  // namespace accy::conformance
