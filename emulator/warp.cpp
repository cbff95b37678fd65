#include "warp.hpp"

#include "shared_memory.hpp"

namespace accy::emulator {
namespace {

// A source beyond the lane's segment of `width` lanes is the lane itself.
unsigned shuffle_source(unsigned lane, const Lane& request) {
  const unsigned first = lane & -unsigned{request.width};
  const unsigned last = first + request.width - 1;
  const unsigned operand = request.operand;
  switch (request.collective) {
    case Collective::kShuffleUp: return lane >= first + operand ? lane - operand : lane;
    case Collective::kShuffleDown: return lane + operand <= last ? lane + operand : lane;
    case Collective::kShuffleXor: return (lane ^ operand) <= last ? lane ^ operand : lane;
    default: return first + (operand & (request.width - 1));
  }
}

int64_t reduce(Collective collective, int64_t a, int64_t b) {
  switch (collective) {
    case Collective::kAdd: return a + b;
    case Collective::kMin: return a < b ? a : b;
    case Collective::kMax: return a < b ? b : a;
    case Collective::kAnd: return a & b;
    case Collective::kOr: return a | b;
    default: return a ^ b;
  }
}

}  // namespace

const char* name_of(Collective collective) {
  static constexpr const char* kNames[] = {
      "__syncwarp",       "__shfl_sync",       "__shfl_up_sync",    "__shfl_down_sync",  "__shfl_xor_sync",
      "__ballot_sync",    "__any_sync",        "__all_sync",        "__uni_sync",        "__match_any_sync",
      "__match_all_sync", "__reduce_add_sync", "__reduce_min_sync", "__reduce_max_sync", "__reduce_and_sync",
      "__reduce_or_sync", "__reduce_xor_sync"};
  return kNames[static_cast<int>(collective)];
}

uint32_t Warp::same_value(uint32_t among, unsigned lane) const {
  uint32_t same = 0;
  for_each_bit(among, [&](unsigned other) { same |= uint32_t{lanes[other].value == lanes[lane].value} << other; });
  return same;
}

uint64_t Warp::common_result(uint32_t members, const Lane& any) const {
  const unsigned first = lowest_bit(members);
  switch (any.collective) {
    case Collective::kBallot:
    case Collective::kAny:
    case Collective::kAll: {
      uint32_t votes = 0;
      for_each_bit(members, [&](unsigned lane) { votes |= lanes[lane].value << lane; });
      if (any.collective == Collective::kBallot) return votes;
      return any.collective == Collective::kAny ? votes != 0 : votes == members;
    }
    case Collective::kUniform: return same_value(members, first) == members;
    case Collective::kMatchAll: return same_value(members, first) == members ? members : 0;
    default: {
      auto total = static_cast<int64_t>(lanes[first].value);
      for_each_bit(members & (members - 1), [&](unsigned lane) {
        total = reduce(any.collective, total, static_cast<int64_t>(lanes[lane].value));
      });
      return total;
    }
  }
}

uint32_t Warp::try_collective(unsigned lane) {
  const Lane& own = lanes[lane];
  const uint32_t members = own.mask & live;
  if ((members & ~at_collective) != 0) return 0;
  // A member that waits in another collective may yet come to this one.
  uint32_t differences = 0;
  for_each_bit(members, [&](unsigned other) {
    differences |= (lanes[other].mask ^ own.mask) | uint32_t{lanes[other].collective != own.collective};
  });
  if (differences != 0) return 0;

  switch (own.collective) {
    case Collective::kSync: break;
    case Collective::kShuffle:
    case Collective::kShuffleUp:
    case Collective::kShuffleDown:
    case Collective::kShuffleXor:
      for_each_bit(members, [&](unsigned member) {
        const unsigned source = shuffle_source(member, lanes[member]);
        lanes[member].result = (members >> source & 1) != 0 ? lanes[source].value : kPoison;
      });
      break;
    case Collective::kMatchAny:
      for_each_bit(members, [&](unsigned member) { lanes[member].result = same_value(members, member); });
      break;
    default: {
      const uint64_t result = common_result(members, own);
      for_each_bit(members, [&](unsigned member) { lanes[member].result = result; });
    }
  }
  at_collective &= ~members;
  return members;
}

void Warp::converge() {
  for_each_bit(converging, [&](unsigned lane) { lanes[lane].result = same_value(converging, lane); });
  ready |= converging;
  converging = 0;
}

}  // namespace accy::emulator
