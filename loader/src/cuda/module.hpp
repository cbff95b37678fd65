// A fatbin, loaded into one GPU's primary context.
#pragma once

#include "cuda/driver.hpp"
#include "launch/plan.hpp"

namespace accy::loader::cuda {

class Module : public LoadedImage {
 public:
  Module(const Context& owner, const accy_bundle& bundle, uint32_t image);
  ~Module() override;

  // Gives a kernel or a copy its handle and limits. The context must be current, and for a copy the
  // bundle's `variables` held.
  void bind(Step& step, const accy_device_info& device) const;

 private:
  struct Loaded;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace accy::loader::cuda
