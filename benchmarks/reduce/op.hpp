#pragma once

namespace accy::bench {

enum class Op { kSum, kMin, kDot };

}  // namespace accy::bench
