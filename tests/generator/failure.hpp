#pragma once

#include "run_accy.hpp"
#include "support/error.hpp"

namespace accy::generator {

// Checks that `action` fails with a message that holds each of `parts`.
template <typename Action>
void check_fails(Action action, const Words& parts) {
  try {
    action();
    FAIL_CHECK("no error that mentions ", join(parts, " and "));
  } catch (const Failure& failure) {
    check_mentions(failure.what(), parts);
  }
}

}  // namespace accy::generator
