#pragma once

#include "lower/code.hpp"

namespace accy::generator::lower {

// Marks each plain load that an atomic on the same word follows, with no barrier between. Such a load guesses the old
// value for a compare-and-swap, or saves a needless update, and the code copes when it is stale.
void find_speculative_reads(Function& function);

}  // namespace accy::generator::lower
