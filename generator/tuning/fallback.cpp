#include "tuning/fallback.hpp"

#include <algorithm>
#include <set>

#include "bundle/describe.hpp"
#include "run/devices.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

// Calls of every size that memory can hold: the integer scalars grow together, and then each alone.
std::vector<KnownScalars> sample_calls(const schema::EntryT& entry) {
  constexpr int64_t kLargest = int64_t{1} << 36;
  std::vector<size_t> integers;
  for (size_t i = 0; i < entry.arguments.size(); ++i) {
    const schema::ArgumentT& argument = *entry.arguments[i];
    if (argument.access == schema::Access::Scalar && is_integer(argument.type)) integers.push_back(i);
  }
  const auto set = [&](KnownScalars& call, size_t index, int64_t size) {
    const schema::ArgumentT& scalar = *entry.arguments[index];
    const bool is_bounded = scalar.bounded || scalar.is_static;
    call[index] = is_bounded ? std::clamp(size, scalar.min, scalar.max)
                             : std::min<int64_t>(size, integer_range(scalar.type).second);
  };
  KnownScalars smallest = always_known(entry);
  for (const size_t index : integers) set(smallest, index, 1);
  std::set<KnownScalars> calls{smallest};
  for (int64_t size = 4; size <= kLargest; size *= 4) {
    KnownScalars together = smallest;
    for (const size_t index : integers) {
      KnownScalars alone = smallest;
      set(alone, index, size);
      set(together, index, size);
      calls.insert(alone);
    }
    calls.insert(together);
  }
  return {calls.begin(), calls.end()};
}

// Whether the loader admits the scalars, with the optional buffers or without them.
bool admits(const Signature& signature, const schema::EntryT& entry, const KnownScalars& known) {
  for (const uint32_t optional_kind : {ACCY_ARG_MISSING, ACCY_ARG_BUFFER}) {
    std::vector<accy_arg> args;
    for (size_t i = 0; i < known.size(); ++i) {
      const schema::ArgumentT& argument = *entry.arguments[i];
      if (argument.is_static) continue;
      args.push_back({argument.optional ? optional_kind : uint32_t{ACCY_ARG_MISSING}});
      if (argument.access == schema::Access::Scalar && known[i]) {
        args.back() = {ACCY_ARG_SCALAR, argument.type, scalar_bits(known[i].value_or(0), argument.type)};
      }
    }
    std::vector<accy_shape> shapes(args.size());
    const accy_entry* admitting = nullptr;
    accy_signature_infer(signature.get(), args.data(), shapes.data(), args.size(), &admitting);
    if (admitting != nullptr) return true;
  }
  return false;
}

bool takes_the_addresses_of(const schema::EntryT& entry, const schema::EntryT& other) {
  return std::ranges::equal(entry.arguments, other.arguments, [](const auto& own, const auto& others) {
    return own->alignment <= others->alignment && (others->may_alias & ~own->may_alias) == 0;
  });
}

}  // namespace

PreferredEntry::PreferredEntry(const schema::EntryT& entry) : entry_(&entry), conditions_(conditions_of(entry)) {
  // No code is compiled yet, so registers are unknown. Any kernel has enough for this many threads.
  constexpr int64_t kSureThreads = 256;
  // The GPU with the least shared memory and no clusters, and one with the most.
  static const std::array<DeviceDescription, 2> kGpus{{{"sm_75", 14}, {"sm_90"}}};
  const std::vector<KnownScalars> calls = sample_calls(entry);
  for (const DeviceDescription& description : kGpus) {
    const accy_device_info gpu = DescribedDevice(description).info();
    const int64_t cluster = gpu.compute_capability >= 90 ? 8 : 1;
    const Demand sure{kSureThreads, gpu.max_shared_bytes, INT32_MAX, 65535, 65535, cluster, gpu.sm_count};
    for (const KnownScalars& call : calls) {
      Demand demand = demand_of(entry, call, gpu);
      std::ranges::transform(demand, sure, demand.begin(),
                             [](int64_t asked, int64_t fits) { return asked > fits ? asked : 0; });
      if (demand != Demand{}) risks_.push_back({call, gpu, demand});
    }
  }
}

bool PreferredEntry::covers(const schema::EntryT& other, const Bundle& bundle) const {
  if (!entry_->program->architectures.empty()) return false;  // it may lack code for a device
  const std::map<std::string, std::string> conditions = conditions_of(other);
  const auto is_shared = [&](const auto& condition) { return conditions.contains(condition.first); };
  const auto asks_less = [&](const Risk& risk) {
    return !std::ranges::equal(demand_of(other, risk.call, risk.gpu), risk.demand, std::greater_equal()) &&
           admits(Signature(bundle.find(other.target), risk.gpu), other, risk.call);
  };
  return std::ranges::all_of(conditions_, is_shared) && takes_the_addresses_of(*entry_, other) &&
         std::ranges::none_of(risks_, asks_less);
}

PreferredEntry::Demand PreferredEntry::demand_of(const schema::EntryT& entry, const KnownScalars& call,
                                                 const accy_device_info& gpu) {
  const PartialProgram slots(entry, call, &gpu);
  // A size that overflows fits nowhere. Nothing can be said of one that waits for a float or an optional buffer.
  const auto size = [&](uint16_t slot) { return slots.value(slot).value_or(slots.is_open(slot) ? 1 : INT64_MAX); };
  const auto volume = [&](const std::vector<uint16_t>& sizes) {
    int64_t product = 1;
    for (const uint16_t slot : sizes) {
      if (__builtin_mul_overflow(product, size(slot), &product)) return INT64_MAX;
    }
    return product;
  };
  Demand most{};
  for (const auto& step : entry.kernels->steps) {
    if (step->kind != schema::StepKind::Kernel || size(step->when) == 0 || volume(step->grid) == 0) continue;
    const Demand demand{volume(step->block),
                        size(step->shared_bytes),
                        size(step->grid[0]),
                        size(step->grid[1]),
                        size(step->grid[2]),
                        volume(step->cluster),
                        step->cooperative ? volume(step->grid) : 0};
    std::ranges::transform(most, demand, most.begin(), std::ranges::max);
  }
  return most;
}

}  // namespace accy::generator
