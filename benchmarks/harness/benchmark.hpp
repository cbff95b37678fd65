// What a benchmark needs. A category's cpu.cpp or gpu.cpp defines add_rows():
//
//   void accy::bench::add_rows(Suite& suite) {
//     for (const std::uint64_t n : {1 << 12, 1 << 20, 1 << 26}) {
//       Row row(suite, "prefix_sum u32", size_name(n), 8 * n);
//       if (!row) continue;
//       const auto values = Random(1).values<std::uint32_t>(n, 0, 99);
//       const auto data = row.input(values);
//       const auto sums = row.output<std::uint32_t>(n);
//       const auto right = [&, expected = reference(values)] { return sums.read() == expected; };
//       row.accy("scan.prefix_sum", "dtype=u32", {sums, data, n}, right);
//       row.peer({.name = "std::inclusive_scan", .goal = 2, .check = right,
//                 .run = [&] { std::inclusive_scan(data.get(), data.get() + n, sums.get()); }});
//       row.roof(Roof::kCopy, 0.8);
//       row.measure();
//     }
//   }
#pragma once

#include <accy/accy.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "testdata/data_folder.hpp"
#include "testdata/matrix.hpp"
#include "testdata/numbers.hpp"
#include "testdata/points.hpp"
#include "testdata/random.hpp"

namespace accy::bench {

using namespace accy::data;

class Suite;
void add_rows(Suite& suite);

const accy_device_info& device(const Suite& suite);  // give a CPU peer its `cpu_threads`
void* stream(const Suite& suite);                    // the cudaStream_t that all GPU work must go to

// "2^20", "2^20+1" or "1000003".
std::string size_name(std::uint64_t size);

// Device memory in as many copies as the row rotates through.
struct Storage {
  void* current() const { return copies[*turn]; }
  void read(void* to, std::size_t bytes) const;

  Suite* suite;
  const std::size_t* turn;
  std::vector<void*> copies;
};

// Lives as long as its row.
template <typename T>
class Buffer {
 public:
  Buffer(const Storage& storage, std::size_t size) : storage_(&storage), size_(size) {}

  // The copy whose turn it is, so ask inside a peer's `run`.
  T* get() const { return static_cast<T*>(storage_->current()); }
  // For a peer that binds pointers into a handle: make one per copy, and run the one of Row::turn().
  T* copy(std::size_t index) const { return static_cast<T*>(storage_->copies[index]); }
  std::size_t size() const { return size_; }
  const Storage& storage() const { return *storage_; }

  std::vector<T> read() const { return read(size_); }
  std::vector<T> read(std::size_t count) const {
    std::vector<T> values(count);
    storage_->read(values.data(), count * sizeof(T));
    return values;
  }

 private:
  const Storage* storage_;
  std::size_t size_;
};

struct Argument {
  template <typename T>
  Argument(const Buffer<T>& buffer)
      : arg(accy_buffer(type_of<T>, nullptr, buffer.size())), storage(&buffer.storage()) {}
  // A scalar. Its C++ type must match the entry's.
  template <typename T>
  requires std::is_arithmetic_v<T> Argument(T value) : arg(to_arg(value)) {}

  accy_arg arg;
  const Storage* storage = nullptr;
};

// Looks at the buffers after one run from their first state, and says whether the result is right.
using Check = std::function<bool()>;

struct Peer {
  std::string name;  // of several with one name, the fastest counts
  double goal = 0;   // how many times as fast accy should be; 0 for no goal
  Check check;
  std::function<void()> run;
  std::function<void()> prepare;  // optional and untimed, before each run: for a peer that destroys its input
  bool is_roof = false;           // a limit of the machine, not a rival: it needs no check, and stays out of the means
  std::string form;               // tells those with one name apart in a note
};

enum class Roof {
  kCopy,    // reads half of the row's bytes and writes them
  kWrite,   // writes the row's bytes
  kLaunch,  // an empty kernel; nothing on the CPU
};

class Row {
 public:
  // `bytes` is the traffic that the job cannot avoid, reads plus writes, or 0 if it is not bound by memory. From half
  // the last-level cache up, runs rotate through enough copies of the buffers to miss the cache, and GB/s is shown.
  Row(Suite& suite, std::string job, std::string input, std::uint64_t bytes = 0);
  ~Row();

  // False if the filter or the time budget leaves the row out. Ask before making its input.
  explicit operator bool() const;

  template <typename T>
  Buffer<T> input(const std::vector<T>& values) {
    return {store(values.data(), values.size() * sizeof(T), false), values.size()};
  }
  // Restored before each check, but not between timed runs.
  template <typename T>
  Buffer<T> inout(const std::vector<T>& values) {
    return {store(values.data(), values.size() * sizeof(T), true), values.size()};
  }
  // Poisoned before each check.
  template <typename T>
  Buffer<T> output(std::size_t size) {
    return {store(nullptr, size * sizeof(T), true), size};
  }
  // A peer's workspace: one copy, never touched by the row.
  void* scratch(std::size_t bytes);

  std::size_t copies() const;
  std::size_t turn() const;

  // Resolves in the category's bundle. Name every parameter that is not tunable and that sweep.yaml varies.
  void accy(const std::string& family, const std::string& parameters, const std::vector<Argument>& arguments,
            Check check);
  // Another of the bundle's kernels, as a peer's `run`.
  std::function<void()> launcher(const std::string& family, const std::string& parameters,
                                 const std::vector<Argument>& arguments);
  // Runs one now, on each copy of the buffers, to make an input on the device.
  void prepare(const std::string& family, const std::string& parameters, const std::vector<Argument>& arguments);
  // A peer that throws or gives a wrong result is left out of the row, with a note.
  void peer(Peer peer);
  // The same, for one whose set-up can fail too. `set_up` returns its `run`, or none if it cannot do this job.
  void peer(Peer peer, const std::function<std::function<void()>()>& set_up);
  void roof(Roof roof, double goal = 0);

  // Checks each contender, times them in turns, and reports the medians.
  void measure();

 private:
  const Storage& store(const void* values, std::size_t bytes, bool written);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace accy::bench
