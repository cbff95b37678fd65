// A kernel in static single assignment form. nvcc reuses registers, so one shape for each would be too coarse.
#pragma once

#include "lower/flow.hpp"

namespace accy::generator::vectorize {

using namespace lower;

using BlockSize = std::array<uint32_t, 3>;  // zeros if it is not known

// What one translation of a kernel assumes.
struct Geometry {
  uint32_t lanes;  // in a gang
  BlockSize block;
  bool has_whole_rows;  // the block's width is a multiple of the gang's, so a gang lies in one row
};

struct Phi {
  Register result;
  std::vector<std::optional<Register>> inputs;  // by predecessor; none where the value is undefined
};

// Every value that leaves a loop passes through a phi, since lanes may leave in different rounds.
struct Ssa {
  Geometry geometry;
  Function function;
  Lists predecessors;
  std::vector<std::vector<Phi>> phis;  // by block
  std::vector<bool> is_used;           // by register
};

Ssa to_ssa(const Function& source, const Geometry& geometry);

}  // namespace accy::generator::vectorize
