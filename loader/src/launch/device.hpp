// What each kind of device provides. cuda/ and host/ hold the two.
#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "launch/plan.hpp"

namespace accy::loader {

enum class Direction : bool { ToDevice, ToHost };

// What the caller wants timed. It fails as the caller's function did.
using Work = std::function<void()>;

// The thread tells apart the streams that CU_STREAM_PER_THREAD stands for. The default stream's is empty.
using StreamId = std::pair<const void*, std::thread::id>;

// A point in a stream's work, which outlasts the stream.
struct Fence {
  virtual ~Fence() = default;
  virtual void record(void* stream) = 0;
  // Returns at once if it was never recorded.
  virtual void wait() const = 0;
};

}  // namespace accy::loader

struct accy_device : accy::loader::Counted {
  // Acquires what describing the device did not need. Precedes every call below.
  virtual void start() {}
  // Fails if the driver or the C library is older than the image needs.
  virtual void check_system(const accy_entry& entry, const accy::schema::Image& image) const = 0;

  // Sizes are never 0, and pointers never null.
  virtual void* allocate(size_t bytes) = 0;
  virtual void free(void* memory) = 0;
  virtual void copy(void* to, const void* from, size_t bytes, accy::loader::Direction direction, void* stream) = 0;
  virtual void synchronize(void* stream) = 0;
  // In nanoseconds.
  virtual double time(const accy::loader::Work& work, void* stream) = 0;

  // A host device has only the default stream, which is never captured and needs no fence.
  virtual accy::loader::StreamId identify(void* /*stream*/) const { return {}; }
  virtual bool is_capturing(void* /*stream*/) const { return false; }
  virtual std::unique_ptr<accy::loader::Fence> make_fence() const { return nullptr; }

  // Loads the image unless the bundle has it loaded, and gives the step its handle and limits.
  virtual void bind(accy::loader::Plan& plan, accy::loader::Step& step, uint32_t image) = 0;
  // Asks a bound native function how much workspace the call needs.
  virtual uint64_t measure(const accy::loader::Plan&, const accy::loader::Step&, accy::loader::Frame&) const {
    return 0;
  }
  // Runs a call that the plan has prepared.
  virtual void run(const accy::loader::Plan& plan, accy::loader::Frame& frame, void* stream) = 0;

  void set_text(std::string name, std::string fingerprint) {
    info.name = (name_ = std::move(name)).c_str();
    info.fingerprint = (fingerprint_ = std::move(fingerprint)).c_str();
    info.reason = reason_.c_str();
  }
  void set_reason(std::string reason) { info.reason = (reason_ = std::move(reason)).c_str(); }

  accy_device_info info{};

 private:
  std::string name_, fingerprint_, reason_;
};

namespace accy::loader {

// The bundle's image as loaded into `context`, by `load` if it is not yet.
template <typename Image, typename Load>
Image& loaded_image(const accy_bundle& bundle, uint32_t index, const void* context, Load load) {
  ImageCache& cache = bundle.images[index];
  const std::lock_guard loading(cache.loading);
  const auto* found = cache.loaded.find([&](const auto& image) { return image->context == context; });
  if (found != nullptr) return static_cast<Image&>(**found);
  std::unique_ptr<Image> image = load();
  image->context = context;
  return static_cast<Image&>(*cache.loaded.add(std::move(image)));
}

}  // namespace accy::loader
