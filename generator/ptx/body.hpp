#pragma once

#include "ptx/syntax.hpp"

namespace accy::generator::ptx {

Body read_body(const Function& function);

}  // namespace accy::generator::ptx
