// Stands in for the toolkit header of this name.
#pragma once

#include <cooperative_groups.h>
