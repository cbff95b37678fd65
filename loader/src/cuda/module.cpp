#include "cuda/module.hpp"

#include "error.hpp"

namespace accy::loader::cuda {

Module::Module(const Context& owner, const accy_bundle& bundle, uint32_t image)
    : context_(owner.driver, owner.device), image_(bundle.read_image(image)) {
  const Driver& driver = context_.driver;
  driver.check(driver.cuModuleLoadData(&handle_, image_.get()), "load image", text(bundle.image(image).name()));
}

// If the context cannot be entered, the driver is shutting down, and the module goes with it.
Module::~Module() {
  guarded([&] {
    const OutsideCapture scope(context_);
    context_.driver.cuModuleUnload(handle_);
  });
}

void Module::bind(Step& step, const accy_device_info& device) const {
  const Driver& driver = context_.driver;
  const char* symbol = text(step.about->symbol());
  if (step.kind == schema::StepKind::Copy) {
    Address address = 0;
    size_t bytes = 0;
    driver.check(driver.cuModuleGetGlobal_v2(&address, &bytes, handle_, symbol), "find the variable", symbol);
    step.handle = reinterpret_cast<void*>(address);
    step.max_bytes = bytes;
    return;
  }

  // Under lazy loading, this is also what loads the kernel.
  driver.check(driver.cuModuleGetFunction(&step.handle, handle_, symbol), "load the kernel", symbol);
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
  // Code for an older GPU, compiled from its PTX, lacks the wait for its predecessor. Graphs take overlap from 12.3 on.
  step.overlap = step.about->overlap() && !step.cooperative && driver.version >= 12030 && attribute(kPtxVersion) >= 90;
}

}  // namespace accy::loader::cuda
