#pragma once

struct Step {
  int count;
  float size[2];
  int unused;
};
