#include <iostream>

#include "commands/bundle_tools.hpp"
#include "report/text.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {

void verify(const VerifyOptions& options) {
  const Bundle bundle(options.bundle);
  if (accy_bundle_verify(bundle.get()) != ACCY_OK) fail(options.bundle, ": ", accy_last_error());
  std::vector<std::string> lacking;
  for (const std::string& name : options.devices) {
    const DeviceDescription description{name};
    const DescribedDevice device(description);
    size_t count = 0;
    for (size_t i = 0; i < bundle.size(); ++i) {
      if (bundle.entry(i).runs_on(device.info())) continue;
      std::cerr << "accy: " << accy_last_error() << '\n';
      ++count;
    }
    if (count != 0) lacking.push_back(concat(name, " in ", count, " of ", bundle.size(), " entries"));
  }
  if (!lacking.empty()) fail(options.bundle, " has no code for ", join(lacking, ", nor for "));
  std::cout << options.bundle << ": ok, " << count_text(bundle.size(), "entry", "entries")
            << (options.devices.empty() ? "" : " with code for " + join(options.devices, ", ")) << '\n';
}

}  // namespace accy::generator
