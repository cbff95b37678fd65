#include "../radix_pairs.hpp"
