// The workspaces that an accy::Kernel owns. Part of <accy/accy.hpp>.
#pragma once

#include <accy/accy.h>

#include <atomic>
#include <memory>
#include <thread>
#include <utility>

namespace accy::detail {

// A call takes a workspace for as long as it runs or queues its steps. Queued steps outlive the call, so on a GPU a
// workspace serves only one stream, which orders its uses. Nobody waits for a workspace, so a fork leaves no lock held.
class Workspaces {
 public:
  explicit Workspaces(accy_device* device)
      : device_(accy_device_retain(device)), has_streams_(accy_device_describe(device)->kind == ACCY_DEVICE_CUDA) {}
  Workspaces(const Workspaces&) = delete;
  Workspaces& operator=(const Workspaces&) = delete;
  ~Workspaces() {
    for (Workspace* it = newest_; it != nullptr; delete std::exchange(it, it->older)) accy_free(device_, it->memory);
    accy_device_close(device_);
  }

  accy_status launch(const accy_kernel* kernel, const accy_arg* args, size_t count, void* stream) {
    const Queue queue = queue_of(stream);
    Lease lease = take(queue);
    const bool usable = lease && lease->bytes >= bytes_.load(std::memory_order_relaxed);
    accy_status status =
        accy_launch(kernel, args, count, usable ? lease->memory : nullptr, usable ? lease->bytes : 0, stream);
    if (status != ACCY_ERROR_WORKSPACE) return status;

    if (lease && lease->memory != nullptr) {
      status = accy_synchronize(device_, stream);
      // A stream that is being captured cannot be waited for. Its earlier work keeps the old workspace.
      if (status == ACCY_ERROR_USAGE) {
        lease = nullptr;
      } else if (status != ACCY_OK) {
        return status;
      }
    }
    if (!lease) lease = add(queue);
    size_t bytes = 0;
    status = accy_kernel_workspace_size(kernel, args, count, &bytes);
    if (status == ACCY_OK) status = grow(*lease, bytes);
    return status == ACCY_OK ? accy_launch(kernel, args, count, lease->memory, lease->bytes, stream) : status;
  }

  // Allocates a spare workspace, for the next stream that needs one.
  accy_status reserve(size_t bytes) {
    if (bytes <= bytes_) return ACCY_OK;
    Lease spare = take(spare_queue());
    if (!spare) spare = add(spare_queue());
    return grow(*spare, bytes);
  }

 private:
  // The thread tells apart the streams that CU_STREAM_PER_THREAD stands for.
  using Queue = std::pair<const void*, std::thread::id>;

  struct Workspace {
    const Queue queue;
    Workspace* older;
    std::atomic<bool> taken{true};
    void* memory = nullptr;
    size_t bytes = 0;
  };

  struct GiveBack {
    void operator()(Workspace* workspace) const { workspace->taken.store(false, std::memory_order_release); }
  };
  using Lease = std::unique_ptr<Workspace, GiveBack>;

  Queue queue_of(const void* stream) const {
    constexpr uintptr_t kPerThreadStream = 2;
    if (!has_streams_) return {};
    return {stream,
            reinterpret_cast<uintptr_t>(stream) == kPerThreadStream ? std::this_thread::get_id() : std::thread::id()};
  }
  Queue spare_queue() const { return {this, {}}; }

  // Null if the queue has none that is free.
  Lease take(const Queue& queue) {
    for (Workspace* it = newest_; it != nullptr; it = it->older) {
      if (it->queue == queue && !it->taken.exchange(true, std::memory_order_acquire)) return Lease(it);
    }
    return nullptr;
  }

  Lease add(const Queue& queue) {
    auto* workspace = new Workspace{queue, newest_};
    while (!newest_.compare_exchange_weak(workspace->older, workspace)) continue;
    return Lease(workspace);
  }

  // Replaces memory that no queued work uses, with the spare if that will do.
  accy_status grow(Workspace& workspace, size_t needed) {
    size_t most = bytes_;
    const size_t bytes = needed > most ? needed : most;
    workspace.bytes = 0;
    accy_free(device_, std::exchange(workspace.memory, nullptr));
    if (const Lease spare = take(spare_queue())) {
      std::swap(workspace.memory, spare->memory);
      std::swap(workspace.bytes, spare->bytes);
      if (workspace.bytes >= bytes) return ACCY_OK;
      workspace.bytes = 0;
      accy_free(device_, std::exchange(workspace.memory, nullptr));
    }
    if (const accy_status status = accy_allocate(device_, bytes, &workspace.memory); status != ACCY_OK) return status;
    workspace.bytes = bytes;
    while (most < bytes && !bytes_.compare_exchange_weak(most, bytes)) continue;
    return ACCY_OK;
  }

  accy_device* const device_;
  const bool has_streams_;
  std::atomic<Workspace*> newest_{nullptr};
  // The most that a call has needed or reserved. A smaller workspace is replaced before its next use, and not after a
  // graph has captured it.
  std::atomic<size_t> bytes_{0};
};

}  // namespace accy::detail
