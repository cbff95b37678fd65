#include "compile/work.hpp"

#include <accy/accy.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <thread>
#include <utility>

#include "support/error.hpp"

namespace accy::generator {

std::vector<CompiledModule> run_work(std::vector<Work> work, unsigned threads) {
  std::vector<std::pair<size_t, const std::function<void()>*>> parts;
  std::vector<std::atomic<size_t>> unfinished(work.size());
  for (const bool prepares : {true, false}) {
    for (size_t piece = 0; piece < work.size(); ++piece) {
      for (const auto& part : prepares ? work[piece].preparations : work[piece].parts) {
        parts.emplace_back(piece, &part);
        ++unfinished[piece];
      }
    }
  }

  std::vector<CompiledModule> results(work.size());
  const bool shows_progress = isatty(STDERR_FILENO) != 0;
  std::vector<std::exception_ptr> failures(parts.size());
  std::atomic<size_t> next = 0, done = 0;
  const auto take_parts = [&] {
    for (size_t index = next++; index < parts.size(); index = next++) {
      const auto [piece, part] = parts[index];
      try {
        (*part)();
        if (--unfinished[piece] == 0) results[piece] = std::exchange(work[piece], {}).finish();
        // The cursor returns to the start of the line, so that any message overwrites the count.
        if (shows_progress) std::cerr << concat("\033[K[", ++done, '/', parts.size(), "]\r");
      } catch (...) {
        failures[index] = std::current_exception();
        next = parts.size();
      }
    }
  };
  {
    std::vector<std::jthread> workers;
    const size_t count = std::min<size_t>(threads != 0 ? threads : accy_processor_count(), parts.size());
    while (workers.size() + 1 < count) workers.emplace_back(take_parts);
    take_parts();
  }
  if (shows_progress) std::cerr << "\033[K";
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return results;
}

}  // namespace accy::generator
