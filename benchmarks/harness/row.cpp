#include <algorithm>
#include <deque>

#include "backend.hpp"
#include "benchmark.hpp"
#include "suite.hpp"
#include "testdata/entries.hpp"

namespace accy::bench {
namespace {

constexpr double kSecondsPerContender = 0.08;
constexpr double kSecondsPerCandidate = 0.01;
constexpr std::size_t kCachesToRotateThrough = 3;
constexpr unsigned kLongestHeadStart = 16;

using Memory = Array<std::byte>;

// How to put a written buffer back as it started.
struct Reset {
  void* memory;
  std::size_t bytes;
  std::vector<std::byte> values;  // empty: poison
};

// accy or a peer, while the row is measured.
struct Contender {
  const Peer& peer;
  bool has_failed = false;
  bool outlasts_head_start = false;
};

std::string label(const Peer& peer) { return peer.form.empty() ? peer.name : peer.name + " (" + peer.form + ")"; }

// Keeps the fastest of those that share a name.
void add_comparison(std::vector<Comparison>& comparisons, const Comparison& added) {
  const auto same = std::find_if(comparisons.begin(), comparisons.end(),
                                 [&](const Comparison& other) { return other.name == added.name; });
  if (same == comparisons.end()) return comparisons.push_back(added);
  same->value = std::min(same->value, added.value);
  same->goal = std::max(same->goal, added.goal);
}

}  // namespace

struct Row::State {
  Suite& suite;
  Result result;
  std::uint64_t bytes;
  bool is_wanted = suite.report.wants(result.job, result.input);
  std::size_t copies = 1;
  std::size_t turn = 0;
  std::vector<Memory> allocations;
  std::deque<Storage> storages;
  std::vector<Reset> resets;
  Peer accy;
  std::vector<Peer> others;  // peers and roofs, or a sweep's candidates

  void* allocate(std::size_t size) { return allocations.emplace_back(suite.device, size).data(); }

  void upload(void* to, const void* from, std::size_t size) const {
    check(accy_copy_to_device(suite.device.get(), to, from, size, backend::stream()));
  }

  // The launch, with its arguments and workspace made ready outside the timing.
  std::function<void()> bound(Kernel loaded, const std::vector<Argument>& arguments) {
    std::vector<std::vector<accy_arg>> calls(copies);
    for (std::size_t copy = 0; copy < copies; ++copy) {
      for (const Argument& argument : arguments) {
        accy_arg& arg = calls[copy].emplace_back(argument.arg);
        if (argument.storage != nullptr) arg.value = reinterpret_cast<std::uintptr_t>(argument.storage->copies[copy]);
      }
    }
    const std::size_t needed = loaded.workspace_size(Args{calls[0].data(), calls[0].size()});
    if (needed > workspace.size()) workspace = Memory(suite.device, needed);
    return [this, calls, kernel = std::make_shared<Kernel>(std::move(loaded)), queue = backend::stream()] {
      kernel->launch({queue, workspace.data(), workspace.size()}, Args{calls[turn].data(), calls[turn].size()});
    };
  }

  void verify(const Peer& contender) {
    if (!contender.check) {
      if (contender.is_roof) return;
      throw std::logic_error(contender.name + " has no check");
    }
    turn = 0;
    backend::settle();
    for (const Reset& reset : resets) {
      if (reset.values.empty()) {
        backend::poison(reset.memory, reset.bytes);
      } else {
        upload(reset.memory, reset.values.data(), reset.bytes);
      }
    }
    if (contender.prepare) contender.prepare();
    contender.run();
    backend::settle();
    if (!contender.check()) throw std::runtime_error("its result is wrong");
  }

  backend::Timing time(const Peer& contender, std::uint64_t repeats, unsigned head_start) {
    const auto advance = [this] { turn = turn + 1 < copies ? turn + 1 : 0; };
    backend::settle();
    if (!contender.prepare) {
      return backend::time(
          [&] {
            advance();
            contender.run();
          },
          repeats, head_start);
    }
    backend::Timing total;
    for (std::uint64_t i = 0; i < repeats; ++i) {
      advance();
      contender.prepare();
      const backend::Timing one = backend::time(contender.run, 1, head_start);
      total = {total.nanoseconds + one.nanoseconds, total.includes_queueing || one.includes_queueing};
    }
    return total;
  }

  // Tries again with a longer head start if the host was too slow. None is enough for work that waits for the device.
  double sample(Contender& contender, std::uint64_t repeats) {
    for (unsigned head_start = 1;; head_start *= 4) {
      const backend::Timing timing = time(contender.peer, repeats, head_start);
      if (!timing.includes_queueing || contender.outlasts_head_start) return timing.nanoseconds;
      if (head_start < kLongestHeadStart) continue;
      contender.outlasts_head_start = true;
      result.notes.push_back("the figure of " + label(contender.peer) + " may include the host's time to queue it");
    }
  }

  void leave_out(const Peer& peer, const std::exception& error) {
    result.notes.push_back(label(peer) + " is left out: " + error.what());
  }

  // A peer's failure costs only its own figure. That of accy, or of one of its candidates, fails the row.
  void attempt(Contender& contender, const std::function<void()>& step) {
    if (contender.has_failed) return;
    try {
      step();
    } catch (const std::runtime_error& error) {
      if (&contender.peer == &accy || suite.candidates) {
        throw std::runtime_error(label(contender.peer) + ": " + error.what());
      }
      contender.has_failed = true;
      leave_out(contender.peer, error);
    }
  }

  void measure() {
    std::vector<Contender> contenders = {{accy}};
    for (const Peer& other : others) contenders.push_back({other});
    std::vector<Sampler> samplers;
    for (Contender& contender : contenders) {
      attempt(contender, [&] { verify(contender.peer); });
      samplers.emplace_back([this, &contender](std::uint64_t repeats) {
        double nanoseconds = 0;
        attempt(contender, [&] { nanoseconds = sample(contender, repeats); });
        return nanoseconds;
      });
    }

    const double each = suite.candidates ? kSecondsPerCandidate : kSecondsPerContender;
    const std::vector<double> medians = interleaved_medians(samplers, each * static_cast<double>(samplers.size()));
    result.value = medians[0];
    for (std::size_t i = 1; i < contenders.size(); ++i) {
      const Peer& other = contenders[i].peer;
      if (!contenders[i].has_failed)
        add_comparison(result.comparisons, {other.name, medians[i], other.goal, other.is_roof});
    }
  }

  Memory workspace;  // accy's, shared by a sweep's candidates
};

void Storage::read(void* to, std::size_t bytes) const {
  check(accy_copy_to_host(suite->device.get(), to, current(), bytes, backend::stream()));
}

Row::Row(Suite& suite, std::string job, std::string input, std::uint64_t bytes)
    : state_(new State{suite, {std::move(job), std::move(input)}, bytes}) {
  const std::size_t cache = backend::last_level_cache_bytes();
  if (bytes < cache / 2) return;
  state_->copies = (kCachesToRotateThrough * cache + bytes - 1) / bytes;
  state_->result.traffic = bytes;
}

Row::~Row() = default;
Row::operator bool() const { return state_->is_wanted; }
std::size_t Row::copies() const { return state_->copies; }
std::size_t Row::turn() const { return state_->turn; }
void* Row::scratch(std::size_t bytes) { return state_->allocate(bytes); }

const Storage& Row::store(const void* values, std::size_t bytes, bool written) {
  Storage& storage = state_->storages.emplace_back(Storage{&state_->suite, &state_->turn});
  while (storage.copies.size() < state_->copies) {
    void* memory = storage.copies.emplace_back(state_->allocate(bytes));
    if (values != nullptr) {
      state_->upload(memory, values, bytes);
    } else {
      backend::poison(memory, bytes);
    }
  }
  if (written) {
    const auto* first = static_cast<const std::byte*>(values);
    state_->resets.push_back({storage.copies[0], bytes, {first, values != nullptr ? first + bytes : first}});
  }
  return storage;
}

std::function<void()> Row::launcher(const std::string& family, const std::string& parameters,
                                    const std::vector<Argument>& arguments) {
  return state_->bound(Kernel(state_->suite.bundle, state_->suite.device, family, parameters), arguments);
}

void Row::prepare(const std::string& family, const std::string& parameters, const std::vector<Argument>& arguments) {
  const std::function<void()> run = launcher(family, parameters, arguments);
  for (state_->turn = 0; state_->turn < state_->copies; ++state_->turn) run();
  state_->turn = 0;
  backend::settle();
}

void Row::accy(const std::string& family, const std::string& parameters, const std::vector<Argument>& arguments,
               Check check) {
  const Suite& suite = state_->suite;
  state_->accy = {.name = "accy", .check = std::move(check), .run = launcher(family, parameters, arguments)};
  if (!suite.candidates) return;
  for (const Entry entry : matching_entries(suite.candidates, family, parameters)) {
    try {
      state_->others.push_back({.name = entry.target(),
                                .check = state_->accy.check,
                                .run = state_->bound(Kernel(entry, suite.device), arguments)});
    } catch (const Error& error) {
      // A candidate need not admit every input, or fit every device.
      const accy_status status = error.status();
      if (status != ACCY_ERROR_REQUIREMENT && status != ACCY_ERROR_OUT_OF_RANGE && status != ACCY_ERROR_DEVICE_LIMIT &&
          status != ACCY_ERROR_ARGUMENT_COUNT && status != ACCY_ERROR_ARGUMENT_TYPE) {
        throw;
      }
    }
  }
}

void Row::peer(Peer peer) {
  if (!state_->suite.candidates) state_->others.push_back(std::move(peer));
}

void Row::peer(Peer peer, const std::function<std::function<void()>()>& set_up) {
  if (state_->suite.candidates) return;
  try {
    peer.run = set_up();
  } catch (const std::runtime_error& error) {
    state_->leave_out(peer, error);
  }
  if (peer.run) state_->others.push_back(std::move(peer));
}

void Row::roof(Roof roof, double goal) {
  if (state_->suite.candidates) return;
  if (roof == Roof::kLaunch) {
    if (device(state_->suite).kind != ACCY_DEVICE_CUDA) return;
    return peer({.name = "empty launch", .goal = goal, .run = backend::empty_launch, .is_roof = true});
  }
  const bool is_copy = roof == Roof::kCopy;
  const std::size_t bytes = is_copy ? state_->bytes / 2 : state_->bytes;
  const Storage* to = &store(nullptr, bytes, false);
  const Storage* from = is_copy ? &store(nullptr, bytes, false) : to;
  for (const backend::Move move : is_copy ? backend::copies() : backend::writes()) {
    peer({.name = is_copy ? "copy roof" : "write roof",
          .goal = goal,
          .run = [=] { move(to->current(), from->current(), bytes); },
          .is_roof = true});
  }
}

void Row::measure() {
  if (state_->suite.candidates && state_->others.empty()) return;
  try {
    state_->measure();
  } catch (const std::exception& error) {
    state_->result.error = error.what();
  }
  state_->suite.report.add(state_->result);
}

}  // namespace accy::bench
