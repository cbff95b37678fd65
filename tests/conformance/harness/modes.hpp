#pragma once

#include <vector>

#include "conformance.hpp"

namespace accy::conformance {

// Runs the call in the current run's mode, verifies the guards, and copies the results to the test's vectors.
void launch_and_deliver(const accy_kernel* kernel, const std::vector<Argument>& arguments);

}  // namespace accy::conformance
