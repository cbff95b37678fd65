#pragma once

#include <functional>
#include <vector>

namespace accy::generator {

// The making of one image: parts that may run at once, then a last step that joins them.
struct Work {
  std::vector<std::function<void()>> parts;
  std::function<void()> finish;
};

// Frees each piece of work as it ends, so that memory holds only those in progress. After a failure it starts no more
// parts, and rethrows the earliest. Shows progress on a terminal.
void run_work(std::vector<Work> work, unsigned threads);

}  // namespace accy::generator
