// An entry's expressions as text, with the scalars and device facts that are known so far put in.
#pragma once

#include <accy/accy.h>

#include <optional>
#include <string>
#include <vector>

#include "bundle_generated.h"

namespace accy::generator {

// Per argument, as slot bits: a scalar's value, or whether a buffer is present.
using KnownScalars = std::vector<std::optional<int64_t>>;

// What holds for every call: static scalars, and the buffers that are not optional.
KnownScalars always_known(const schema::EntryT& entry);

class PartialProgram {
 public:
  // `device` may be null, which leaves the facts open. `running` is the architecture that runs there, if that is known.
  PartialProgram(const schema::EntryT& entry, const KnownScalars& known, const accy_device_info* device,
                 std::string_view running = {});

  // Empty if the slot is open, or if its arithmetic overflows.
  std::optional<int64_t> value(unsigned slot) const { return slots_.at(slot).value; }
  // Whether it waits for a scalar or a fact.
  bool is_open(unsigned slot) const { return slots_.at(slot).open; }

  // The expression, with what is known put in. A very long one ends in "...".
  std::string text(unsigned slot) const;

  // If one of `roots` has a long text, names the parts that recur in them "$1", "$2"... Later texts use those names.
  // Returns each name with its expression.
  std::vector<std::pair<std::string, std::string>> name_shared_terms(const std::vector<unsigned>& roots);

 private:
  struct State {
    std::optional<int64_t> value;
    bool open;
    std::string name;
  };

  // Null for a fact, an argument or a constant.
  const schema::Instruction* instruction(unsigned slot) const;
  // Skips casts, and choices that are already made.
  unsigned simplified(unsigned slot) const;
  void print(unsigned slot, bool is_real, int outer_precedence, std::string& text) const;

  const schema::EntryT& entry_;
  std::vector<State> slots_;
};

}  // namespace accy::generator
