#pragma once

namespace sim {

struct World {
  char has_floor;
  double time_step;
  float floor;
};

}  // namespace sim
