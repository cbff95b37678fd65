// The limits on manifests and family files, as docs/guarantees.md states them.
#pragma once

#include <cstddef>

namespace accy::generator::limits {

// Of a document, with its aliases expanded.
struct Size {
  size_t values = 0;
  size_t bytes = 0;
};

inline constexpr size_t kFileBytes = size_t{4} << 20;
inline constexpr size_t kNesting = 32;
inline constexpr Size kManifest{500'000, size_t{8} << 20};
inline constexpr Size kFamily{10'000, size_t{1} << 20};
inline constexpr size_t kExpressionDepth = 128;
inline constexpr size_t kExpressionBytes = 16'384;
inline constexpr size_t kNameBytes = 240;
inline constexpr size_t kInstances = 50'000;
inline constexpr size_t kExclusions = 1'000;  // of one sweep
inline constexpr size_t kParameters = 64;
inline constexpr size_t kInliningDepth = 8;
inline constexpr size_t kStructFields = 4096;  // through any nesting; an array counts once

}  // namespace accy::generator::limits
