#include "cuda/module.hpp"

#include "base/error.hpp"
#include "cuda/variables.hpp"

namespace accy::loader::cuda {

struct Module::Loaded {
  // False if it must wait for a graph capture to end.
  bool unload();

  Context context;  // its own reference, because the bundle may outlive the device
  Bytes image;      // the driver does not say when it is done with these
  Handle handle = nullptr;
  std::optional<Variables> variables = std::nullopt;
  uint8_t uses = 0;
  Loaded* next = nullptr;  // among those that are left to unload
};

// The driver does not promise to wait for a module's kernels. Streams other than the default one may be gone by now, so
// for them this waits for the whole context, which would end a capture. If the context cannot be entered, the driver
// is shutting down.
bool Module::Loaded::unload() {
  bool capturing = false;
  guarded([&] {
    const Driver& driver = context.driver;
    const OutsideCapture scope(context);
    if (uses != 0) {
      int status = 0;
      capturing = driver.cuStreamIsCapturing(nullptr, &status) == kCaptureImplicit ||
                  (uses == kOnDefaultStream ? driver.cuStreamSynchronize(nullptr) : driver.cuCtxSynchronize()) ==
                      kCaptureUnsupported;
    }
    if (capturing) return;
    variables.reset();
    driver.cuModuleUnload(handle);
  });
  return !capturing;
}

Module::Module(const Context& owner, const accy_bundle& bundle, uint32_t image)
    : loaded_(new Loaded{{owner.driver, owner.device}, bundle.read_image(image)}) {
  owner.driver.check(owner.driver.cuModuleLoadData(&loaded_->handle, loaded_->image.get()), "load image",
                     text(bundle.image(image).name()));
}

// A module that cannot be unloaded now goes with the next one.
Module::~Module() {
  static std::atomic<Loaded*> left_over{nullptr};
  loaded_->uses = uses;
  loaded_->next = left_over.exchange(nullptr);
  for (Loaded* next = loaded_.release(); next != nullptr;) {
    Loaded* module = std::exchange(next, next->next);
    if (module->unload()) {
      delete module;
      continue;
    }
    module->next = left_over;
    while (!left_over.compare_exchange_weak(module->next, module)) continue;
  }
}

void Module::bind(Step& step, const accy_device_info& device) const {
  const Driver& driver = loaded_->context.driver;
  const char* symbol = text(step.about->symbol());
  if (step.kind == schema::StepKind::Copy) {
    Address address = 0;
    size_t bytes = 0;
    driver.check(driver.cuModuleGetGlobal_v2(&address, &bytes, loaded_->handle, symbol), "find the variable", symbol);
    if (!loaded_->variables) loaded_->variables.emplace(driver);
    step.handle = &loaded_->variables->at(address);
    step.max_bytes = bytes;
    return;
  }

  // Under lazy loading, this is also what loads the kernel.
  driver.check(driver.cuModuleGetFunction(&step.handle, loaded_->handle, symbol), "load the kernel", symbol);
  const auto attribute = [&](FunctionAttribute which) {
    int value = 0;
    driver.check(driver.cuFuncGetAttribute(&value, which, step.handle), "query the kernel", symbol);
    return value;
  };
  step.max_threads = attribute(kMaxThreads);
  // Always the most that fits, so that entries which share the kernel never lower each other's limit.
  const int dynamic_shared = std::max(static_cast<int>(device.max_shared_bytes) - attribute(kStaticShared), 0);
  driver.check(driver.cuFuncSetAttribute(step.handle, kMaxDynamicShared, dynamic_shared), "allow shared memory to",
               symbol);
  step.max_bytes = dynamic_shared;
  if (step.cooperative || step.resident_blocks != 0) {
    step.occupancy = Occupancy(step.max_threads, dynamic_shared, [&](uint32_t threads, uint32_t shared_bytes) {
      int blocks = 0;
      driver.check(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, step.handle, threads, shared_bytes),
                   "find the occupancy of", symbol);
      return static_cast<uint32_t>(blocks);
    });
  }
  // Code for an older GPU, compiled from its PTX, lacks the wait for its predecessor. Graphs take overlap from 12.3 on.
  step.overlap = step.about->overlap() && !step.cooperative && driver.version >= 12030 && attribute(kPtxVersion) >= 90;
}

}  // namespace accy::loader::cuda
