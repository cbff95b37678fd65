#include "../by_key.hpp"
