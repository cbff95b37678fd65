// Finds the entries of a family that a caller's parameters, and the types of its arrays, ask for.
#pragma once

#include <vector>

#include "bundle/bundle.hpp"

namespace accy::loader {

struct Member {
  const accy_entry* entry;
  bool only_if_tuned;  // it is only on request, and the parameters make none
};

// The entries that have `parameters`, and the default of each other one that is not tunable, in the order of Rank.
// Fails if there are none.
std::vector<Member> members_of_operation(const accy_bundle& bundle, const char* family, const char* parameters);

// Fails unless one reading of a call serves both.
void require_same_arguments(const accy_entry& first, const accy_entry& second);

// Whether the record names the entry, and was measured with the same version and shapes of its family.
bool is_current_winner(const schema::TuningRecord& record, const accy_entry& entry);

}  // namespace accy::loader
