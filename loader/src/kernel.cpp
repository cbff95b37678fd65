// A loaded entry, or a family's loaded entries, and the launch that ties checking to running.
#include <cstdio>

#include "device.hpp"
#include "error.hpp"
#include "images.hpp"
#include "selector.hpp"

using namespace accy::loader;

struct accy_kernel {
  [[gnu::cold]] accy_kernel(const accy_bundle& source, accy_device& target, const Selector* family)
      : bundle(retained(source)),
        device(retained(target)),
        selector(family),
        plans(family != nullptr ? family->candidates().size() : 1) {}
  [[gnu::cold, gnu::noinline]] ~accy_kernel() = default;

  [[gnu::cold]] void load(const accy_entry& entry, uint64_t expected_hash) {
    const accy::schema::Entry& about = entry.about();
    const bool is_family = selector != nullptr;
    const uint64_t contract = is_family ? about.operation_contract_hash() : about.contract_hash();
    // Format 1 has only this hash, and the headers made with it pass no other.
    const uint64_t interface = is_family ? about.operation_interface_hash() : about.interface_hash();
    if (expected_hash != 0 && expected_hash != contract && expected_hash != interface) {
      fail(ACCY_ERROR_INTERFACE,
           "%s: its interface or meaning (%016" PRIx64 ") differs from what this program was built for (%016" PRIx64
           "); rebuild the program with the bundle's header. `accy diff` tells what changed",
           entry.target(), contract != 0 ? contract : interface, expected_hash);
    }
    device->check_system(entry, bundle->image(required_image(entry, device->info)));
    Plan& plan = plans.emplace_back(entry, device->info, is_family ? Statics::Passed : Statics::Bound);
    plan.bound_to = device.get();
    for (Step& step : plan.steps) {
      if (step.kind == accy::schema::StepKind::Fill) continue;
      const uint32_t image = required_image(entry, device->info, step.about->image_set());
      device->check_system(entry, bundle->image(image));
      device->bind(plan, step, image);
    }
  }

  const Plan& choose(Arguments args, Frame& frame) const {
    return plans[selector != nullptr ? selector->choose(args, frame) : 0];
  }

  Reference<const accy_bundle> bundle;
  Reference<accy_device> device;
  const Selector* selector;  // null for a single entry
  List<Plan> plans;          // one for each of the selector's candidates, or just one
};

[[gnu::cold]] accy_status accy_kernel_load(const accy_entry* entry, accy_device* device, uint64_t interface_hash,
                                           accy_kernel** out) {
  return guarded([&] {
    output(out);
    auto kernel = std::make_unique<accy_kernel>(*required(entry, "entry").bundle, required(device, "device"), nullptr);
    kernel->load(*entry, interface_hash);
    *out = kernel.release();
  });
}

[[gnu::cold]] accy_status accy_kernel_load_family(const accy_bundle* bundle, accy_device* device, const char* family,
                                                  const char* parameters, uint64_t interface_hash, accy_kernel** out) {
  return guarded([&] {
    output(out);
    const Selector& selector = Selector::of(required(bundle, "bundle"), required(device, "device").info,
                                            &required(family, "family"), parameters);
    auto kernel = std::make_unique<accy_kernel>(*bundle, *device, &selector);
    for (const auto& it : selector.candidates()) kernel->load(it.signature.entry(), interface_hash);
    *out = kernel.release();
  });
}

void accy_kernel_unload(accy_kernel* kernel) { delete kernel; }

accy_status accy_kernel_choose(const accy_kernel* kernel, const accy_arg* args, size_t arg_count,
                               const accy_entry** out, char* explanation, size_t explanation_size) {
  return guarded([&] {
    const accy_entry*& entry = output(out);
    if (explanation != nullptr && explanation_size != 0) *explanation = '\0';
    if (const Selector* selector = required(kernel, "kernel").selector) {
      Frame frame;
      entry = &kernel->plans[selector->choose({args, arg_count}, frame, {explanation, explanation_size})].entry();
    } else {
      entry = &kernel->plans[0].entry();
      if (explanation != nullptr) std::snprintf(explanation, explanation_size, "%s: it was named", entry->target());
    }
  });
}

accy_status accy_kernel_workspace_size(const accy_kernel* kernel, const accy_arg* args, size_t arg_count,
                                       size_t* out_bytes) {
  return guarded([&] {
    size_t& bytes = output(out_bytes);
    Frame frame;
    bytes = required(kernel, "kernel").choose({args, arg_count}, frame).workspace_size({args, arg_count}, frame);
  });
}

accy_status accy_launch(const accy_kernel* kernel, const accy_arg* args, size_t arg_count, void* workspace,
                        size_t workspace_bytes, void* stream) {
  return guarded([&] {
    Frame frame;
    const Plan& plan = required(kernel, "kernel").choose({args, arg_count}, frame);
    const Workspace lent{reinterpret_cast<uintptr_t>(workspace), workspace_bytes};
    const Workspace used = plan.prepare({args, arg_count}, lent, frame);
    kernel->device->run(plan, frame, used, stream);
  });
}

void* accy_kernel_native_handle(const accy_kernel* kernel, size_t step) {
  if (kernel == nullptr || kernel->selector != nullptr || kernel->device->info.kind != ACCY_DEVICE_CUDA) return nullptr;
  const Plan& plan = kernel->plans[0];
  const auto& declared = items(plan.entry().about().kernels()->steps());
  if (step >= declared.size()) return nullptr;
  for (const Step& it : plan.steps) {
    if (it.about == declared[step] && it.kind == accy::schema::StepKind::Kernel) return it.handle;
  }
  return nullptr;
}
