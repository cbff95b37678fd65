// Stands in for the toolkit header of this name.
#pragma once

#include <accy/emulator.hpp>

#define CUDART_INF __builtin_inf()
#define CUDART_INF_F __builtin_inff()
#define CUDART_NAN __builtin_nan("")
#define CUDART_NAN_F __builtin_nanf("")
#define CUDART_MAX_NORMAL_F __FLT_MAX__
#define CUDART_PI M_PI
#define CUDART_PI_F static_cast<float>(M_PI)
#define CUDART_LN2 M_LN2
#define CUDART_LN2_F static_cast<float>(M_LN2)
#define CUDART_L2E M_LOG2E
#define CUDART_L2E_F static_cast<float>(M_LOG2E)
