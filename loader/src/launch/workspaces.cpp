#include "launch/workspaces.hpp"

#include "base/error.hpp"

namespace accy::loader {

Workspaces::~Workspaces() {
  for (auto* node = dedicated_.newest(); node != nullptr; node = node->older) accy_free(&device_, node->item->memory);
  for (auto* node = outgrown_.newest(); node != nullptr; node = node->older) accy_free(&device_, node->item);
  for (const Shared& block : shared_) accy_free(&device_, block.memory);
  accy_free(&device_, spare_.memory);
}

void Workspaces::run(const Plan& plan, Frame& frame, void* stream) {
  const bool capturing = device_.is_capturing(stream);
  Dedicated* block = take_dedicated(stream, capturing);
  if (block == nullptr) return run_shared(plan, frame, stream);
  const std::lock_guard lock(block->in_use, std::adopt_lock);
  run_dedicated(*block, plan, frame, stream, capturing);
}

void Workspaces::reserve(size_t bytes) {
  const std::lock_guard lock(spare_.in_use);
  if (bytes <= reserved_bytes_) return;
  replace_memory(spare_, bytes);
  reserved_bytes_ = bytes;
}

Workspaces::Dedicated* Workspaces::take_dedicated(void* stream, bool capturing) {
  const StreamId id = device_.identify(stream);
  const auto* idle = dedicated_.find([&](const auto& it) { return it->stream == id && it->in_use.try_lock(); });
  if (idle != nullptr) return idle->get();
  // No fence follows a graph's replays, so a capture cannot share. The default stream is only one.
  if (!capturing && id != StreamId{} && dedicated_count_++ >= kMostDedicated) return nullptr;
  auto block = std::make_unique<Dedicated>();
  block->stream = id;
  block->in_use.lock();
  return dedicated_.add(std::move(block)).get();
}

void Workspaces::run_dedicated(Dedicated& block, const Plan& plan, Frame& frame, void* stream, bool capturing) {
  if (size_t bytes = wanted_bytes(frame); block.bytes < bytes) {
    if (block.memory != nullptr && (block.captured || capturing)) {
      // A graph has it, or the stream's earlier work cannot be waited for. Growing by half bounds the sum of what
      // stays.
      if (block.captured) bytes = std::max(bytes, block.bytes + block.bytes / 2);
      outgrown_.add(block.memory);
      block.memory = nullptr;
      block.bytes = 0;
      block.captured = false;
    } else if (block.memory != nullptr) {
      device_.synchronize(stream);
    }
    replace_memory(block, bytes);
  }
  block.captured = block.captured || capturing;
  run_in(block, plan, frame, stream);
}

void Workspaces::run_shared(const Plan& plan, Frame& frame, void* stream) {
  Shared& block = shared_[next_shared_++ % kShared];
  const std::lock_guard lock(block.in_use);
  if (block.last_use == nullptr) block.last_use = device_.make_fence();
  block.last_use->wait();
  if (const size_t bytes = wanted_bytes(frame); block.bytes < bytes) replace_memory(block, bytes);
  // A launch that fails may have queued its first steps.
  const accy_status status = guarded([&] { run_in(block, plan, frame, stream); });
  block.last_use->record(stream);
  if (status != ACCY_OK) throw Failure{status};
}

void Workspaces::run_in(const Block& block, const Plan& plan, Frame& frame, void* stream) {
  plan.place_workspace(reinterpret_cast<uintptr_t>(block.memory), frame);
  device_.run(plan, frame, stream);
}

void Workspaces::replace_memory(Block& block, size_t bytes) {
  block.bytes = 0;
  if (block.memory != nullptr) device_.free(std::exchange(block.memory, nullptr));
  if (&block != &spare_) {
    const std::lock_guard lock(spare_.in_use);
    if (spare_.bytes >= bytes) {
      block.memory = std::exchange(spare_.memory, nullptr);
      block.bytes = std::exchange(spare_.bytes, 0);
      return;
    }
  }
  block.memory = device_.allocate(bytes);
  block.bytes = bytes;
}

}  // namespace accy::loader
