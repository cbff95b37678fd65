#pragma once

#include "commands/launching.hpp"
#include "run/devices.hpp"
#include "run/select_entry.hpp"
#include "run/staged_call.hpp"

namespace accy::generator {

// All that it takes to launch what a command line names. The arrays are read last, once the call is known to be right.
struct ReadyCall {
  explicit ReadyCall(const RunOptions& options)
      : given(given_by(options.arguments, options.outputs)),
        bundle(options.bundle),
        device(open_device(options.device, bundle.handle)),
        call(choose_call(bundle, find_candidates(bundle.contents, options.target, given), given, device.info(),
                         options.explain, &device)),
        kernel(bundle.handle.find(call.entry->target), device),
        staged(call, device) {
    check_call_outputs(given, {options.bundle});
  }

  GivenArguments given;
  OpenBundle bundle;
  Device device;
  BoundCall call;
  Kernel kernel;
  StagedCall staged;
};

}  // namespace accy::generator
