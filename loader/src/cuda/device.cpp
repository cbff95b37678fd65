#include "cuda/device.hpp"

#include <optional>

#include "base/error.hpp"
#include "bundle/images.hpp"
#include "cuda/module.hpp"
#include "cuda/timer.hpp"
#include "cuda/variables.hpp"

namespace accy::loader {
namespace {

using namespace cuda;
using schema::StepKind;

uint32_t word_at(const uint8_t* bytes, size_t size) {
  uint32_t word = 0;
  for (size_t i = 0; i < size; ++i) word |= uint32_t{bytes[i]} << 8 * i;
  return word;
}

// Whether the call's `index`th step may overlap what comes right before it. Unless it takes any kernel, the build
// checks it against the steps whose conditions can put them there, so one that was left out for having no work rules it
// out.
bool may_overlap(const Plan& plan, const Frame& frame, uint32_t index) {
  const bool takes_any = plan.steps[frame.steps[index]].about->overlaps_any();
  if (index == 0) return takes_any;
  if (plan.steps[frame.steps[index - 1]].kind != StepKind::Kernel) return false;
  if (takes_any) return true;
  for (uint32_t skipped = frame.steps[index - 1] + 1; skipped < frame.steps[index]; ++skipped) {
    if (frame.slots[plan.steps[skipped].when].bits != 0) return false;
  }
  return true;
}

const Variable& variable_of(const Step& copy) { return *static_cast<Variable*>(copy.handle); }

template <typename Visit>
void for_each_written_module(const Plan& plan, Visit visit) {
  const Variables* previous = nullptr;
  for (const Step& step : plan.steps) {
    if (step.kind != StepKind::Copy) continue;
    Variables& variables = variable_of(step).owner;
    if (std::exchange(previous, &variables) != &variables) visit(variables);
  }
}

// Queues the steps of one launch. All that it queues may be captured in a graph.
class Queue {
 public:
  Queue(const Driver& driver, Handle stream, const char* target) : driver_(driver), stream_(stream), target_(target) {}

  void launch(const Step& step, Frame& frame, bool overlap) const {
    const Dimensions grid = dimensions(step.grid, frame), block = dimensions(step.block, frame);
    const auto shared = static_cast<uint32_t>(frame.slots[step.shared_bytes].bits);
    Parameters parameters(step, frame);
    LaunchAttribute attributes[3];
    uint32_t count = 0;
    if (overlap) attributes[count++] = {LaunchAttribute::kOverlap, {1}};
    if (step.cooperative) attributes[count++] = {LaunchAttribute::kCooperative, {1}};
    if (step.clustered) {
      const auto [x, y, z] = dimensions(step.cluster, frame);
      if (x * y * z > 1) attributes[count++] = {LaunchAttribute::kCluster, {x, y, z}};
    }
    if (count == 0) {
      check(driver_.cuLaunchKernel(step.handle, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared,
                                   stream_, parameters.addresses(), nullptr));
    } else {
      const LaunchConfig config{
          {grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared, stream_, attributes, count};
      check(driver_.cuLaunchKernelEx(&config, step.handle, parameters.addresses(), nullptr));
    }
  }

  // One memset if the value is a repeated word. Else one strided memset for each of its words.
  void fill(const Transfer& transfer) const {
    const Address address = transfer.buffer;
    const uint8_t* value = transfer.value.data();
    const size_t size = transfer.value.size(), total = size * transfer.count;
    for (const size_t unit : {1, 2, 4}) {
      if ((address | size) % unit == 0 && std::memcmp(value, value + unit, size - unit) == 0) {
        return set(address, word_at(value, unit), unit, total / unit);
      }
    }
    const size_t unit = (address | size) % 4 == 0 ? 4 : 1;
    for (size_t at = 0; at < size; at += unit) {
      check(unit == 4
                ? driver_.cuMemsetD2D32Async(address + at, size, word_at(value + at, 4), 1, transfer.count, stream_)
                : driver_.cuMemsetD2D8Async(address + at, size, value[at], 1, transfer.count, stream_));
    }
  }

  void copy(const Variable& to, const Transfer& transfer, bool capturing) const {
    const Address variable = to.address;
    const size_t size = transfer.count;
    if (transfer.buffer != 0) return check(driver_.cuMemcpyDtoDAsync_v2(variable, transfer.buffer, size, stream_));
    const uint8_t* value = transfer.value.data();
    if (size > 8 && !capturing) return to.owner.write(variable, {value, size}, stream_);
    // A captured copy would read host memory at each replay, but a memset carries its value.
    const size_t unit = size_t{1} << std::countr_zero(variable | size | 4);
    for (size_t at = 0, end = 0; at < size; at = end) {
      while (end < size && std::memcmp(value + at, value + end, unit) == 0) end += unit;
      set(variable + at, word_at(value + at, unit), unit, (end - at) / unit);
    }
  }

 private:
  void check(Result result) const { driver_.check(result, "launch", target_); }

  void set(Address address, uint32_t word, size_t unit, size_t count) const {
    check(unit == 4   ? driver_.cuMemsetD32Async(address, word, count, stream_)
          : unit == 2 ? driver_.cuMemsetD16Async(address, word, count, stream_)
                      : driver_.cuMemsetD8Async(address, word, count, stream_));
  }

  const Driver& driver_;
  Handle stream_;
  const char* target_;
};

class EventFence : public Fence {
 public:
  explicit EventFence(const Context& context) : context_(context) {
    const Current current(context_);
    event_.emplace(context_.driver, Event::kUntimed);
  }
  ~EventFence() override {
    guarded([&] {
      const Current current(context_);
      event_.reset();
    });
  }

  void record(void* stream) override {
    const Current current(context_, stream);
    event_->record(stream);
    recorded_ = true;
  }

  void wait() const override {
    if (!recorded_) return;
    const OutsideCapture scope(context_);
    event_->wait();
  }

 private:
  const Context& context_;
  std::optional<Event> event_;
  bool recorded_ = false;
};

class CudaDevice : public accy_device {
 public:
  explicit CudaDevice(int ordinal) {
    constexpr const char* kQuery = "query the GPU";
    int count = 0;
    driver_.check(driver_.cuDeviceGetCount(&count), "count the GPUs");
    if (ordinal >= count) fail(ACCY_ERROR_NO_DEVICE, "there is no cuda:%d; the number of GPUs is %d", ordinal, count);
    driver_.check(driver_.cuDeviceGet(&device_, ordinal), kQuery);
    const auto attribute = [&](DeviceAttribute which) {
      int value = 0;
      driver_.check(driver_.cuDeviceGetAttribute(&value, which, device_), kQuery);
      return static_cast<uint32_t>(value);
    };
    info = {ACCY_DEVICE_CUDA,           ACCY_CPU_BASELINE,
            attribute(kSmCount),        10 * attribute(kMajor) + attribute(kMinor),
            attribute(kMaxSharedOptIn), 1};
    info.l2_bytes = attribute(kL2Bytes);
    char model[256] = "";
    driver_.check(driver_.cuDeviceGetName(model, sizeof model - 1, device_), kQuery);
    // The count tells a MIG slice from the whole card.
    set_text(format("cuda:%d", ordinal), format("%s, sm_%u, %u SMs", model, info.compute_capability, info.sm_count));
  }

  void start() override { timer_.emplace(context_.emplace(driver_, device_), info.l2_bytes); }

  void check_system(const accy_entry& entry, const schema::Image& image) const override {
    driver_.require_version(oldest_driver(image, info.compute_capability), entry.target());
  }

  void* allocate(size_t bytes) override {
    const OutsideCapture scope(*context_);
    Address address = 0;
    if (const Result result = driver_.cuMemAlloc_v2(&address, bytes)) {
      driver_.fail_call(result, "allocate", format("%zu bytes", bytes).c_str());
    }
    return reinterpret_cast<void*>(address);
  }

  void free(void* memory) override {
    const OutsideCapture scope(*context_);
    driver_.check(driver_.cuMemFree_v2(reinterpret_cast<Address>(memory)), "free memory");
  }

  void copy(void* to, const void* from, size_t bytes, Direction direction, void* stream) override {
    const OutsideCapture scope(*context_, stream);
    refuse_capture(stream);
    driver_.check(direction == Direction::ToDevice
                      ? driver_.cuMemcpyHtoDAsync_v2(reinterpret_cast<Address>(to), from, bytes, stream)
                      : driver_.cuMemcpyDtoHAsync_v2(to, reinterpret_cast<Address>(from), bytes, stream),
                  "copy");
    driver_.check(driver_.cuStreamSynchronize(stream), "finish a copy");
  }

  void synchronize(void* stream) override {
    const OutsideCapture scope(*context_, stream);
    refuse_capture(stream);
    driver_.check(driver_.cuStreamSynchronize(stream), "synchronise");
  }

  double time(const Work& work, void* stream) override {
    const OutsideCapture scope(*context_, stream);
    refuse_capture(stream);
    return timer_->time(work, stream);
  }

  StreamId identify(void* stream) const override {
    if (is_legacy(stream)) return {};
    return {stream, is_per_thread(stream) ? std::this_thread::get_id() : std::thread::id()};
  }

  bool is_capturing(void* stream) const override {
    if (is_legacy(stream)) return false;
    const Current current(*context_, stream);
    return driver_.is_capturing(stream);
  }

  std::unique_ptr<Fence> make_fence() const override { return std::make_unique<EventFence>(*context_); }

  void bind(Plan& plan, Step& step, uint32_t image) override {
    const accy_bundle& bundle = *plan.entry().bundle;
    const OutsideCapture scope(*context_);
    Module& module = loaded_image<Module>(bundle, image, context_->handle,
                                          [&] { return std::make_unique<Module>(*context_, bundle, image); });
    if (std::ranges::count(plan.images, &module) == 0) plan.images.push_back(&module);
    if (step.kind != StepKind::Copy) return module.bind(step, info);
    plan.variables = &bundle.variables;
    const std::lock_guard lock(bundle.variables);
    module.bind(step, info);
  }

  void run(const Plan& plan, Frame& frame, void* stream) override {
    const Current current(*context_, stream);
    plan.note_use(is_legacy(stream) ? LoadedImage::kOnDefaultStream : LoadedImage::kOnAnyStream);
    plan.variables != nullptr ? queue_in_turn(plan, frame, stream) : queue_steps(plan, frame, stream, false);
  }

 private:
  // `capturing` matters only to copy steps.
  void queue_steps(const Plan& plan, Frame& frame, Handle stream, bool capturing) const {
    const Queue queue(driver_, stream, plan.target);
    for (uint32_t i = 0; i < frame.step_count; ++i) {
      const Step& step = plan.steps[frame.steps[i]];
      if (step.kind == StepKind::Kernel) {
        queue.launch(step, frame, step.overlap && may_overlap(plan, frame, i));
      } else if (step.kind == StepKind::Fill) {
        queue.fill(Transfer(step, frame));
      } else {
        queue.copy(variable_of(step), Transfer(step, frame), capturing);
      }
    }
  }

  // Launches that write variables take turns: threads while they queue, and streams on the GPU.
  void queue_in_turn(const Plan& plan, Frame& frame, Handle stream) const {
    const std::lock_guard lock(*plan.variables);
    if (driver_.is_capturing(stream)) return queue_steps(plan, frame, stream, true);
    const OutsideCapture scope(*context_);  // staging a value may wait for an earlier copy
    for_each_written_module(plan, [&](Variables& variables) { variables.begin_use(stream); });
    queue_steps(plan, frame, stream, false);
    for_each_written_module(plan, [&](Variables& variables) { variables.end_use(stream); });
  }

  // Waiting for a stream would end its capture, so it is refused first.
  void refuse_capture(Handle stream) const {
    if (driver_.is_capturing(stream)) {
      fail(ACCY_ERROR_USAGE, "cannot wait for a stream while it is captured in a graph; copy and synchronise before");
    }
  }

  Driver driver_;
  int device_ = 0;
  std::optional<Context> context_;
  std::optional<Timer> timer_;
};

}  // namespace

Reference<accy_device> open_cuda(int ordinal) { return Reference<accy_device>(new CudaDevice(ordinal)); }

}  // namespace accy::loader
