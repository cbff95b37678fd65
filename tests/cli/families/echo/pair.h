#pragma once

struct Pair {
  int first;
  int second;
};
