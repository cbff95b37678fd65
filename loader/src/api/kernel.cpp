// A loaded entry, or a family's loaded entries, and the launch that ties checking to running.
#include <cstdio>
#include <optional>

#include "base/error.hpp"
#include "bundle/images.hpp"
#include "launch/device.hpp"
#include "launch/workspaces.hpp"
#include "resolve/selector.hpp"

using namespace accy::loader;

struct accy_kernel {
  accy_kernel(const accy_bundle& source, accy_device& target)
      : bundle(retained(source)), device(retained(target)), workspaces(target) {}

  void bind(Plan& plan, uint64_t expected_hash) {
    const accy_entry& entry = plan.entry();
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
    slot_count = std::max(slot_count, plan.slot_count());
    plan.bound_to = device.get();
    for (Step& step : plan.steps) {
      if (step.kind == accy::schema::StepKind::Fill) continue;
      const uint32_t image = required_image(entry, device->info, step.about->image_set());
      device->check_system(entry, bundle->image(image));
      device->bind(plan, step, image);
    }
  }

  // Checks all of a call but its workspace, and leaves the frame ready to run the plan.
  const Plan& prepare(Arguments args, Frame& frame) const {
    if (selector) return selector->prepare(args, frame);
    single->read(args, frame);
    if (const Refusal refusal = single->admit_call(frame)) single->fail_refused(refusal, frame);
    return *single;
  }

  uint64_t workspace_size(Arguments args, Frame& frame) const {
    if (selector) return selector->workspace_size(args, frame);
    single->read(args, frame);
    if (const Refusal refusal = single->admit_scratch(frame)) single->fail_refused(refusal, frame);
    return frame.workspace.bytes;
  }

  Reference<const accy_bundle> bundle;
  Reference<accy_device> device;
  // It has one of these two.
  std::unique_ptr<Plan> single;
  std::unique_ptr<Selector> selector;
  size_t slot_count = 0;
  mutable std::optional<KeptFrame> kept_frame;
  mutable Workspaces workspaces;
};

namespace {

// Makes a kernel, which `load` gives its plans.
template <typename Load>
accy_kernel* make_kernel(const accy_bundle& bundle, accy_device& device, Load load) {
  const ExactFloats exact;
  auto kernel = std::make_unique<accy_kernel>(bundle, device);
  try {
    load(*kernel);
  } catch (const Failure& failure) {
    const accy_device_info& info = device.info;
    if (failure.status != ACCY_ERROR_NO_CODE || info.kind != ACCY_DEVICE_CPU || *info.reason == '\0') throw;
    fail(failure.status, "%s. The GPU was not chosen: %s", accy_last_error(), info.reason);
  }
  kernel->kept_frame.emplace(kernel->slot_count);
  return kernel.release();
}

}  // namespace

accy_status accy_kernel_load(const accy_entry* entry, accy_device* device, uint64_t interface_hash, accy_kernel** out) {
  return guarded([&] {
    output(out);
    *out = make_kernel(*required(entry, "entry").bundle, required(device, "device"), [&](accy_kernel& kernel) {
      kernel.single = std::make_unique<Plan>(*entry, device->info, Statics::Bound);
      kernel.bind(*kernel.single, interface_hash);
    });
  });
}

accy_status accy_kernel_load_family(const accy_bundle* bundle, accy_device* device, const char* family,
                                    const char* parameters, uint64_t interface_hash, accy_kernel** out) {
  return guarded([&] {
    output(out);
    *out = make_kernel(required(bundle, "bundle"), required(device, "device"), [&](accy_kernel& kernel) {
      kernel.selector =
          std::make_unique<Selector>(*bundle, bundle->tuning.newest(), device->info, &required(family, "family"),
                                     parameters != nullptr ? parameters : "");
      for (Selector::Candidate& candidate : kernel.selector->candidates()) kernel.bind(candidate.plan, interface_hash);
    });
  });
}

void accy_kernel_unload(accy_kernel* kernel) { delete kernel; }

accy_status accy_kernel_choose(const accy_kernel* kernel, const accy_arg* args, size_t arg_count,
                               const accy_entry** out, char* explanation, size_t explanation_size) {
  return guarded([&] {
    const accy_entry*& entry = output(out);
    if (explanation != nullptr && explanation_size != 0) *explanation = '\0';
    if (required(kernel, "kernel").selector) {
      kernel->kept_frame->lend([&](Frame& frame) {
        entry = &kernel->selector->choose(Arguments{args, arg_count}, frame, {explanation, explanation_size}).entry();
      });
    } else {
      entry = &kernel->single->entry();
      if (explanation != nullptr) std::snprintf(explanation, explanation_size, "%s: it was named", entry->target());
    }
  });
}

accy_status accy_kernel_workspace_size(const accy_kernel* kernel, const accy_arg* args, size_t arg_count,
                                       size_t* out_bytes) {
  return guarded([&] {
    size_t& bytes = output(out_bytes);
    with_frame(required(kernel, "kernel").slot_count, [&](Frame& frame) {
      bytes = kernel->workspace_size({args, arg_count}, frame);
      if (bytes != 0) bytes += ACCY_WORKSPACE_SLACK;
    });
  });
}

accy_status accy_launch(const accy_kernel* kernel, const accy_arg* args, size_t arg_count, void* workspace,
                        size_t workspace_bytes, void* stream) {
  return guarded([&] {
    required(kernel, "kernel").kept_frame->lend([&](Frame& frame) {
      const Frame::Range lent{reinterpret_cast<uintptr_t>(workspace), workspace_bytes};
      static_assert(ACCY_WORKSPACE_SLACK == Plan::kWorkspaceAlignment - 1);
      frame.workspace.address = (lent.address + ACCY_WORKSPACE_SLACK) & -Plan::kWorkspaceAlignment;
      const Plan& plan = kernel->prepare({args, arg_count}, frame);
      if (frame.workspace.bytes != 0) plan.check_workspace(lent, frame);
      kernel->device->run(plan, frame, stream);
    });
  });
}

accy_status accy_launch_on(const accy_kernel* kernel, const accy_arg* args, size_t arg_count, void* stream) {
  return guarded([&] {
    required(kernel, "kernel").kept_frame->lend([&](Frame& frame) {
      const Plan& plan = kernel->prepare({args, arg_count}, frame);
      if (frame.workspace.bytes != 0) return kernel->workspaces.run(plan, frame, stream);
      kernel->device->run(plan, frame, stream);
    });
  });
}

accy_status accy_kernel_reserve(const accy_kernel* kernel, size_t workspace_bytes) {
  return guarded([&] { required(kernel, "kernel").workspaces.reserve(workspace_bytes); });
}

void* accy_kernel_native_handle(const accy_kernel* kernel, size_t step) {
  if (kernel == nullptr || kernel->selector != nullptr || kernel->device->info.kind != ACCY_DEVICE_CUDA) return nullptr;
  const Plan& plan = *kernel->single;
  const auto& declared = items(plan.entry().about().kernels()->steps());
  if (step >= declared.size()) return nullptr;
  plan.note_use(LoadedImage::kOnAnyStream);  // the caller may launch it
  for (const Step& it : plan.steps) {
    if (it.about == declared[step] && it.kind == accy::schema::StepKind::Kernel) return it.handle;
  }
  return nullptr;
}
