#include "../prefix_sum.hpp"
