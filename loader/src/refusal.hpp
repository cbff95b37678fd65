// The wording of refused calls, kept away from the code that every launch runs through.
#pragma once

#include <utility>

#include "signature.hpp"

namespace accy::loader {

// A scalar's inclusive limits as slot bits: the declared ones, within what its type means.
std::pair<int64_t, int64_t> bounds_of(const schema::Argument& scalar);

const char* argument_name(const accy_entry& entry, size_t argument);

// "n = 5, a = 0.5", for the scalars among `arguments` that have a value.
Text describe_scalars(const accy_entry& entry, const Slot* slots, uint64_t arguments = UINT64_MAX);

Text describe(Refusal refusal, const accy_entry& entry, const Slot* slots, uint64_t unknown = 0);

[[noreturn]] void fail_refused(Refusal refusal, const accy_entry& entry, const Slot* slots);
[[noreturn]] void fail_count(const accy_entry& entry, Statics statics, size_t given);
[[noreturn]] void fail_type(const accy_entry& entry, size_t argument, const accy_arg& given);
// For an invalid or negative value that a launch needs: "the size of", "y".
[[noreturn]] void fail_derived(const accy_entry& entry, const Slot* slots, const char* what, const char* name);

}  // namespace accy::loader
