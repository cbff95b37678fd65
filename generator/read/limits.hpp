// The limits on manifests and family files, as docs/guarantees.md states them.
#pragma once

#include <cstddef>

namespace accy::generator::limits {

inline constexpr size_t kFileBytes = size_t{4} << 20;
inline constexpr size_t kNesting = 32;
inline constexpr size_t kValues = 500'000;  // in a file, with aliases expanded
inline constexpr size_t kExpandedBytes = size_t{32} << 20;
inline constexpr size_t kExpressionDepth = 128;
inline constexpr size_t kExpressionBytes = 16'384;
inline constexpr size_t kNameBytes = 240;
inline constexpr size_t kInstances = 50'000;
inline constexpr size_t kInliningDepth = 8;

}  // namespace accy::generator::limits
