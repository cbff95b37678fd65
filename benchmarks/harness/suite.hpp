#pragma once

#include <accy/accy.hpp>

#include "report.hpp"

namespace accy::bench {

// What all rows of a program share.
class Suite {
 public:
  Report& report;
  Device device;
  Bundle bundle;
  Bundle candidates;  // open only in a sweep
};

std::string bundle_path();

}  // namespace accy::bench
