// A fatbin, loaded into one GPU's primary context.
#pragma once

#include "cuda/driver.hpp"
#include "plan.hpp"

namespace accy::loader::cuda {

class Module : public LoadedImage {
 public:
  Module(const Context& owner, const accy_bundle& bundle, uint32_t image);
  ~Module() override;

  // Gives a kernel or a copy its handle and limits. The context must be current.
  void bind(Step& step, const accy_device_info& device) const;

 private:
  Context context_;  // its own reference, because the bundle may outlive the device
  Bytes image_;      // the driver does not say when it is done with these
  Handle handle_ = nullptr;
};

}  // namespace accy::loader::cuda
