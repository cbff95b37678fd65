// What the stand-in's driver functions share: the checks around each, and the streams' queues.
// cuda.h gives each of those functions its real symbol name and checks its signature.
#pragma once

#include <cuda.h>

#include <algorithm>

#include "../stand_in.hpp"

namespace stand_in {

enum Needs { kNothing = 0, kInit = 1, kContext = 2, kNoCapture = 4, kReleases = 8 };

// Records the function, checks what it needs and runs its body, which may throw a CUresult.
// One that releases or waits does so even when it is made to fail, since nobody could try again.
CUresult checked(const char* name, int needs, const std::function<void()>& body);
// Inside a body: records a violation, and makes the function fail.
void require(bool holds, const char* what);

Gpu* current();

// Null for a default stream.
Stream* stream_at(CUstream handle);
bool is_capturing(CUstream handle);
Queue& queue_at(CUstream handle);

void append(Queue& queue, double milliseconds, const std::function<void()>& work);
// To the stream's queue, or to the graph that it is capturing.
void enqueue(CUstream stream, double milliseconds, const std::function<void()>& work);
// Runs the first `count` of all that was ever queued.
void run_until(Queue& queue, size_t count);
void wait_for(Queue& queue);

template <typename T>
T& member(std::list<T>& list, const void* handle) {
  const auto found = std::find_if(list.begin(), list.end(), [&](const T& it) { return &it == handle; });
  require(found != list.end(), "a dead handle");
  return *found;
}

}  // namespace stand_in
