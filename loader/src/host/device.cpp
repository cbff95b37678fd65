#include "host/device.hpp"

#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <optional>

#include "base/error.hpp"
#include "base/float_mode.hpp"
#include "base/processor.hpp"
#include "host/library.hpp"
#include "host/pool.hpp"

namespace accy::loader {
namespace {

using schema::StepKind;

// Null if the variable is unset or empty.
const char* environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

uint64_t environment_number(const char* name, uint64_t max) {
  const char* value = environment(name);
  if (value == nullptr) return 0;
  uint64_t number = 0;
  const char* end = value + std::strlen(value);
  const auto parsed = std::from_chars(value, end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number > max) {
    fail(ACCY_ERROR_USAGE, "%s is '%s', but must be a number from 0 to %" PRIu64, name, value, max);
  }
  return number;
}

accy_cpu_level max_cpu_level(const accy_device_options& options) {
  uint32_t given = 0;  // a C caller can store any number
  std::memcpy(&given, &options.max_cpu_level, sizeof given);
  if (given > ACCY_CPU_AVX512) fail(ACCY_ERROR_USAGE, "max_cpu_level is %u, which is no accy_cpu_level", given);
  if (given != 0) return options.max_cpu_level;
  const char* name = environment("ACCY_CPU_LEVEL");
  if (name == nullptr) return ACCY_CPU_AVX512;
  for (const accy_cpu_level level : {ACCY_CPU_BASELINE, ACCY_CPU_AVX2, ACCY_CPU_AVX512}) {
    if (same(name, level_name(level))) return level;
  }
  fail(ACCY_ERROR_USAGE, "ACCY_CPU_LEVEL is '%s', but must be baseline, avx2 or avx512", name);
}

// The application's pool, whose threads may be in any floating-point mode, with each task run in the default one.
accy_thread_pool in_default_float_mode(accy_thread_pool& pool) {
  struct Job {
    accy_task task;
    void* closure;
  };
  const auto parallel_for = [](void* state, uint64_t count, accy_task task, void* closure) {
    const accy_task run_task = [](void* job, uint64_t index, uint32_t worker) {
      const DefaultFloatMode mode;
      static_cast<Job*>(job)->task(static_cast<Job*>(job)->closure, index, worker);
    };
    Job job{task, closure};
    const auto& given = *static_cast<accy_thread_pool*>(state);
    given.parallel_for(given.state, count, run_task, &job);
  };
  return {ACCY_HOST_ABI_VERSION, pool.threads, &pool, parallel_for};
}

void fill(const Transfer& transfer) {
  auto* bytes = reinterpret_cast<uint8_t*>(transfer.buffer);
  const size_t total = transfer.count * transfer.value.size();
  std::memmove(bytes, transfer.value.data(), transfer.value.size());
  // Doubles what is filled, up to a piece that stays in the cache.
  for (size_t done = transfer.value.size(), piece = done; done < total;) {
    std::memcpy(bytes + done, bytes, std::min(piece, total - done));
    done += piece;
    if (piece < 8192) piece = done;
  }
}

class HostDevice : public accy_device {
 public:
  HostDevice(accy_device_kind kind, const accy_device_options& options) {
    if (options.pool != nullptr) {
      given_pool_ = *options.pool;
      if (given_pool_.version == 0 || given_pool_.threads == 0 || given_pool_.parallel_for == nullptr) {
        fail(ACCY_ERROR_USAGE, "a thread pool needs a version, at least one thread, and parallel_for");
      }
      pool_ = in_default_float_mode(given_pool_);
    } else {
      pool_ = own_pool_.emplace(environment_number("ACCY_THREADS", 4096)).table();
    }
    // CUDA source sees an sm_90 GPU. On `cpu` it has one multiprocessor for each thread.
    info = {kind, std::min(best_cpu_level(), max_cpu_level(options)), pool_.threads, 90, 227 * 1024, pool_.threads};
    std::string processor =
        format("%s, %s, %u threads", processor_model().c_str(), level_name(info.cpu_level), pool_.threads);
    // The emulator's is the same on every machine. Many Arm systems do not report theirs.
    const long l2_bytes = kind == ACCY_DEVICE_CPU ? sysconf(_SC_LEVEL2_CACHE_SIZE) : 0;
    info.l2_bytes = l2_bytes > 0 ? l2_bytes : 1 << 20;
    if (kind == ACCY_DEVICE_CPU) {
      set_text("cpu", std::move(processor));
      return;
    }
    info.sm_count = options.emulator_sm_count != 0 ? options.emulator_sm_count : 4;
    if (options.emulator_shared_bytes != 0) info.max_shared_bytes = options.emulator_shared_bytes;
    seed_ = options.emulator_seed != 0 ? options.emulator_seed : environment_number("ACCY_EMULATOR_SEED", UINT64_MAX);
    set_text("emulator", format("emulator with %u SMs on %s", info.sm_count, processor.c_str()));
  }

  void check_system(const accy_entry& entry, const schema::Image& image) const override {
    const std::string needed = format("%u.%u", image.min_glibc() / 100, image.min_glibc() % 100);
    if (strverscmp(gnu_get_libc_version(), needed.c_str()) < 0) {
      fail(ACCY_ERROR_NO_CODE, "%s needs glibc %s, but this system has %s; build the bundle on an older system",
           entry.target(), needed.c_str(), gnu_get_libc_version());
    }
  }

  // Large arrays get huge pages, which spare scattered reads most of their TLB misses.
  void* allocate(size_t bytes) override {
    constexpr size_t kHugePage = size_t{2} << 20;
    void* memory = nullptr;
    if (posix_memalign(&memory, Plan::kWorkspaceAlignment, bytes) != 0) {
      fail(ACCY_ERROR_OUT_OF_MEMORY, "cannot allocate %zu bytes on the host", bytes);
    }
    if (bytes >= 2 * kHugePage) {
      const size_t head = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
      madvise(static_cast<char*>(memory) + head, (bytes - head) & -kHugePage, MADV_HUGEPAGE);
    }
    return memory;
  }

  void free(void* memory) override { std::free(memory); }
  void copy(void* to, const void* from, size_t bytes, Direction, void*) override { std::memmove(to, from, bytes); }
  void synchronize(void*) override {}

  double time(const Work& work, void*) override {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }

  void bind(Plan& plan, Step& step, uint32_t image) override {
    const accy_bundle& bundle = *plan.entry().bundle;
    auto& library =
        loaded_image<Library>(bundle, image, nullptr, [&] { return std::make_unique<Library>(bundle, image); });
    step.handle = library.function(plan.entry(), text(step.about->host_symbol()));
    if (step.kind == StepKind::Kernel) step.max_bytes = info.max_shared_bytes;
    if (step.kind == StepKind::Copy) plan.variables = &bundle.variables;
  }

  uint64_t measure(const Plan& plan, const Step& step, Frame& frame) const override {
    const DefaultFloatMode mode;
    uint64_t bytes = 0;
    call(plan, step, frame, Parameters(step, frame).addresses(), &bytes);
    return bytes;
  }

  void run(const Plan& plan, Frame& frame, void*) override {
    std::unique_lock<Lock> variables;
    if (plan.variables != nullptr) variables = std::unique_lock(*plan.variables);
    const DefaultFloatMode mode;
    if (strict()) return run_checked(plan, frame);
    for (uint32_t i = 0; i < frame.step_count; ++i) run_step(plan, plan.steps[frame.steps[i]], frame);
  }

 private:
  bool strict() const { return info.kind == ACCY_DEVICE_EMULATOR; }

  void run_step(const Plan& plan, const Step& step, Frame& frame) const {
    if (step.kind == StepKind::Fill) return fill(Transfer(step, frame));
    if (step.kind == StepKind::Copy) {
      Transfer transfer(step, frame);
      const void* data = transfer.buffer != 0 ? reinterpret_cast<const void*>(transfer.buffer) : transfer.value.data();
      void* const parameters[] = {&data, &transfer.count};
      return call(plan, step, frame, parameters);
    }
    call(plan, step, frame, Parameters(step, frame).addresses());
  }

  void run_checked(const Plan& plan, Frame& frame) const {
    const Frame::Range used = frame.workspace;
    // Huge as an integer or a float, unless a seed varies it.
    if (used.bytes != 0) std::memset(reinterpret_cast<void*>(used.address), uint8_t(0x7f + 0x35 * seed_), used.bytes);
    std::vector<accy_host_buffer> previous;
    for (uint32_t i = 0; i < frame.step_count; ++i) {
      const Step& step = plan.steps[frame.steps[i]];
      std::vector<accy_host_buffer> buffers;
      if (step.kind == StepKind::Kernel) {
        buffers = plan.describe_buffers(step, frame);
        for (accy_host_buffer& buffer : buffers) {
          for (const accy_host_buffer& other : previous)
            buffer.pending |= other.address == buffer.address ? other.used : 0;
        }
        call(plan, step, frame, Parameters(step, frame).addresses(), nullptr, buffers.data());
      } else {
        run_step(plan, step, frame);
      }
      previous = std::move(buffers);
    }
  }

  void call(const Plan& plan, const Step& step, const Frame& frame, void* const* parameters,
            uint64_t* needed_bytes = nullptr, accy_host_buffer* buffers = nullptr) const {
    char message[1024];
    message[0] = '\0';
    accy_host_call call{ACCY_HOST_ABI_VERSION, &pool_, parameters, message, sizeof message, {}, {}, {1, 1, 1}};
    if (step.kind == StepKind::Kernel) {
      std::ranges::copy(dimensions(step.grid, frame), call.grid);
      std::ranges::copy(dimensions(step.block, frame), call.block);
      if (step.clustered) std::ranges::copy(dimensions(step.cluster, frame), call.cluster);
      call.shared_bytes = frame.slots[step.shared_bytes].bits;
      call.cooperative = step.cooperative;
      call.buffers = buffers;
      call.buffer_count = step.operands.size() + step.members.size();
      call.overlap = strict() && step.about->overlap();
    }
    call.strict = strict();
    call.seed = seed_;
    call.needed_bytes = needed_bytes;
    call.workspace = reinterpret_cast<void*>(frame.workspace.address);
    call.workspace_bytes = frame.workspace.bytes;
    if (reinterpret_cast<accy_host_function>(step.handle)(&call) != 0) {
      fail(ACCY_ERROR_KERNEL, "%s: '%s' failed: %.*s", plan.target, step.name(), int{sizeof message}, message);
    }
  }

  std::optional<Pool> own_pool_;
  accy_thread_pool given_pool_{};
  accy_thread_pool pool_{};
  uint64_t seed_ = 0;
};

}  // namespace

Reference<accy_device> open_host(accy_device_kind kind, const accy_device_options& options) {
  return Reference<accy_device>(new HostDevice(kind, options));
}

}  // namespace accy::loader
