// How each value differs between the lanes of a gang, and where lanes may wait while others run.
#pragma once

#include <set>

#include "vectorize/ssa.hpp"

namespace accy::generator::vectorize {

struct Shape {
  enum Kind {
    Unseen,
    Uniform,  // one number
    Affine,   // that number + lane * stride
    Mask,     // a predicate, as one bit for each lane
    Widened,  // 64 bits: a number + scale * an affine 32-bit index
    Indexed,  // the same with any index
    Varying,  // vectors
  };

  bool operator==(const Shape&) const = default;
  bool is_scalar() const { return kind == Uniform || kind == Affine; }
  bool has_index() const { return kind == Widened || kind == Indexed; }
  // What the value grows by from one lane to the next.
  std::optional<int64_t> lane_step() const {
    if (!stride) return std::nullopt;
    return static_cast<int64_t>(static_cast<uint64_t>(*stride) * (has_index() ? scale : 1));
  }

  Kind kind = Unseen;
  // Of the value, or of its index. For vectors it is at best a guess, which code tests before it counts on it.
  std::optional<int64_t> stride;
  int64_t scale = 0;
  uint32_t low_zeros = 0;  // the bits of the number that are known to be 0
};

// One way in which a block can end. The earliest block that has lanes runs next.
struct Route {
  std::vector<BlockIndex> taken;       // the successors that its lanes go to
  std::set<BlockIndex> waiting;        // those, and where other lanes may wait
  std::vector<BlockIndex> candidates;  // to run next, in order; the last has lanes if the others have none
};

struct Shapes {
  explicit Shapes(const Ssa& source);

  std::vector<Route> routes(BlockIndex block) const;
  // Lanes come to the block at different times, so each sets only its own part of the phis.
  bool blends(BlockIndex from, BlockIndex to) const { return parked[from].contains(to); }

  const Ssa& ssa;
  std::vector<Shape> of;                     // by register
  std::vector<std::set<BlockIndex>> parked;  // for each block, those where other lanes may wait while it runs
};

// Of an instruction's results.
Shape shape_of(const Instruction& it, const Shapes& shapes);

}  // namespace accy::generator::vectorize
