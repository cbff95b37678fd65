// What differs between timing on the CPU and on a GPU. A program links one of the two backends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace accy::bench::backend {

extern const char* const kSection;
extern const char* const kDevice;

// Call once, before all else. Returns text to follow the device's fingerprint above the table.
std::string start(std::uint32_t cpu_threads);

std::size_t last_level_cache_bytes();
void* stream();

// The roofs. Each comes in several ways, of which the fastest counts.
using Move = void (*)(void* to, const void* from, std::size_t bytes);
std::vector<Move> copies();
std::vector<Move> writes();  // these ignore `from`
void empty_launch();

// Has ended when it returns.
void poison(void* memory, std::size_t bytes);

struct Timing {
  double nanoseconds = 0;
  bool includes_queueing = false;  // a GPU started before the host had queued all runs, so it may have waited for it
};

// Times `repeats` runs of `work`, one right after another. A GPU gives the host `head_start` times the usual while to
// queue them.
Timing time(const std::function<void()>& work, std::uint64_t repeats, unsigned head_start);

// Waits until the machine is free of what the previous contender left running.
void settle();

}  // namespace accy::bench::backend
