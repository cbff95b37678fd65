#include "model.hpp"

#include <utility>

namespace stand_in {
namespace {

struct Violation {
  const char* what;
};

bool is_legacy(CUstream handle) { return handle == nullptr || handle == CU_STREAM_LEGACY; }

}  // namespace

Driver& driver() {
  static Driver state;
  return state;
}

void run_until(Queue& queue, size_t count) {
  while (queue.queued - queue.pending.size() < count) {
    const std::function<void()> work = std::move(queue.pending.front());
    queue.pending.pop_front();
    work();
  }
}

void wait_for(Queue& queue) {
  run_until(queue, queue.queued);
  driver().now = std::max(driver().now, queue.busy_until);
}

void Driver::finish() {
  for (auto& [name, queue] : queues) wait_for(queue);
}

std::vector<Gpu*>& context_stack() {
  thread_local std::vector<Gpu*> stack;
  return stack;
}

int& capture_mode() {
  thread_local int mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

void require(bool holds, const char* what) {
  if (!holds) throw Violation{what};
}

Gpu* current() { return context_stack().empty() ? nullptr : context_stack().back(); }

CUresult checked(const char* name, int needs, const std::function<void()>& body) {
  Driver& state = driver();
  const bool fails = state.calls.size() == state.failing_call || state.failing_name == name;
  state.calls.emplace_back(name);
  state.now += 1.0 / 64;
  try {
    require(needs == kNothing || state.initialised, "before cuInit");
    require((needs & kContext) == 0 || (current() != nullptr && current()->references > 0), "no live current context");
    require(
        (needs & kNoCapture) == 0 || !state.other_thread_captures || capture_mode() == CU_STREAM_CAPTURE_MODE_RELAXED,
        "breaks another thread's capture");
    if (!fails || (needs & kReleases) != 0) body();
  } catch (const Violation& violation) {
    state.violations.push_back(std::string(name) + ": " + violation.what);
    return CUDA_ERROR_INVALID_VALUE;
  } catch (const CUresult& result) {
    return result;
  }
  return fails ? static_cast<CUresult>(state.failure) : CUDA_SUCCESS;
}

Stream* stream_at(CUstream handle) {
  if (is_legacy(handle) && driver().other_thread_captures && driver().capture_is_blocking) {
    throw CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  }
  if (is_legacy(handle) || handle == CU_STREAM_PER_THREAD) return nullptr;
  auto* stream = reinterpret_cast<Stream*>(handle);
  if (stream->gpu != current()) throw CUDA_ERROR_INVALID_HANDLE;
  return stream;
}

bool is_capturing(CUstream handle) { return stream_at(handle) != nullptr && stream_at(handle)->capturing; }

Queue& queue_at(CUstream handle) {
  stream_at(handle);
  const std::thread::id thread = handle == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id();
  return driver().queues[{current(), is_legacy(handle) ? nullptr : handle, thread}];
}

void append(Queue& queue, double milliseconds, const std::function<void()>& work) {
  queue.pending.push_back(work);
  ++queue.queued;
  queue.busy_until = std::max(queue.busy_until, driver().now) + milliseconds;
  if (driver().runs_at_once) run_until(queue, queue.queued);
}

void enqueue(CUstream stream, double milliseconds, const std::function<void()>& work) {
  if (is_capturing(stream)) {
    stream_at(stream)->graph.push_back(work);
  } else {
    append(queue_at(stream), milliseconds, work);
  }
  ++driver().queued;
}

}  // namespace stand_in
