// From a TARGET on the command line to an entry.
#pragma once

#include <accy/accy.hpp>

#include "bundle/contents.hpp"
#include "run/bind.hpp"

namespace accy::generator {

// The contents say what an entry takes; the loader's handle resolves and launches it.
struct OpenBundle {
  explicit OpenBundle(const fs::path& path) : contents(read_bundle(path)), handle(path.string()) {}

  Contents contents;
  Bundle handle;
};

// In the loader's order.
std::vector<const schema::EntryT*> entries_of(const Signature& signature, const Contents& contents);

struct Candidates {
  std::vector<const schema::EntryT*> entries;  // never empty
  bool is_family = false;
  std::map<std::string, std::string> parameters;  // those that were given
};

// The entries that have `name` as their family, or else the one that has it as its target or entry name. Takes the
// parameters out of `given`, and keeps the entries that have those.
Candidates find_candidates(const Contents& contents, const std::string& name, GivenArguments& given);

// What the loader takes as a family's `parameters`: the operation that the given ones and the arrays' dtypes choose,
// and the tunable ones that were given.
std::string choose_parameters(const Bundle& bundle, const Candidates& candidates, GivenArguments& given);

// Resolves a family's name through the loader, and says on standard error what it chose and why. `at_hand`, unless
// null, is the device itself, whose limits a description only estimates. If a described device has no code, the call
// goes to the most general entry that admits it.
BoundCall choose_call(const OpenBundle& bundle, const Candidates& candidates, GivenArguments& given,
                      const accy_device_info& device, bool explain, const Device* at_hand = nullptr);

}  // namespace accy::generator
