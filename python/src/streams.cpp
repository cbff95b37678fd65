#include "streams.hpp"

namespace accy::python {

Streams::Streams(std::span<const Array> arrays, int gpu) {
  bool has_chosen = false;
  const Library* previous = nullptr;
  for (const Array& array : arrays) {
    if (std::exchange(previous, &array.library) == &array.library) continue;
    const std::optional<void*> current = array.library.stream_on(gpu);
    if (current && !std::exchange(has_chosen, true)) chosen_ = *current;
    // One that names none was asked to make its array ready on the legacy stream.
    if (current != chosen_) others_.push_back(current.value_or(nullptr));
  }
}

accy_status Streams::launch(const accy::Kernel& kernel, std::span<const accy_arg> args) const {
  accy_device* device = kernel.device().get();
  for (void* other : others_) {
    if (other == chosen_) continue;
    if (const accy_status status = accy_synchronize(device, other)) return status;
  }
  const accy_status status = accy_launch_on(kernel.get(), args.data(), args.size(), chosen_);
  return status != ACCY_OK || others_.empty() ? status : accy_synchronize(device, chosen_);
}

}  // namespace accy::python
