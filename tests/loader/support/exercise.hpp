// Puts any bytes through all of the loader that runs no code of the bundle's.
#pragma once

#include <accy/accy.h>

#include <string>
#include <vector>

#include "bundle/bundle.hpp"

namespace accy::test {

// A call of the declared types, with every integer `number`. Its buffers are far apart, and have no memory.
inline std::vector<accy_arg> plausible_call(const accy_entry& entry, bool with_statics, uint64_t number) {
  static const std::vector<char> any_struct(1 << 24);
  std::vector<accy_arg> args;
  for (const auto* it : loader::items(entry.about().arguments())) {
    if (loader::is_buffer(*it)) {
      args.push_back({ACCY_ARG_BUFFER, it->type(), (args.size() + 1) << 40, uint64_t{1} << 34});
    } else if (it->type() > 0xff) {
      args.push_back(accy_scalar(it->type(), any_struct.data()));
    } else if (with_statics || !it->is_static()) {
      const uint64_t one = it->type() == ACCY_F32 ? 0x3f800000 : 0x3ff0000000000000;
      args.push_back({ACCY_ARG_SCALAR, it->type(), it->type() >= ACCY_F32 ? one : number, 0});
    }
  }
  return args;
}

// Leaves out the scalars, and gives every buffer one flat array.
inline void exercise_inferring(const accy_bundle* bundle, const accy_entry& entry, const accy_device_info& device) {
  const char* family = accy_entry_family(&entry);
  const accy_named_type type{"x", ACCY_F64};
  const accy_entry* chosen = nullptr;
  accy_bundle_match(bundle, family, nullptr, &type, 1, &chosen);
  accy_signature* signature = nullptr;
  accy_signature_open_family(bundle, &device, family, nullptr, &signature);
  for (int64_t size : {int64_t{0}, int64_t{100}, INT64_MAX}) {
    std::vector<accy_arg> args = plausible_call(entry, true, 0);
    for (accy_arg& arg : args) arg.kind = arg.kind == ACCY_ARG_SCALAR ? uint32_t{ACCY_ARG_MISSING} : arg.kind;
    std::vector<accy_shape> shapes(args.size(), {&size, 1, 0});
    accy_signature_infer(signature, args.data(), shapes.data(), args.size(), &chosen);
  }
  accy_signature_close(signature);
}

// `idle_gpu` must be on the idle driver. Returns the number of launches that were accepted.
inline size_t exercise(const std::string& bytes, accy_device* idle_gpu) {
  accy_bundle* bundle = nullptr;
  if (accy_bundle_open_memory(bytes.data(), bytes.size(), &bundle) != ACCY_OK) return 0;
  accy_bundle_verify(bundle);
  size_t accepted = 0;
  char explanation[256];
  for (size_t i = 0; i < accy_bundle_entry_count(bundle); ++i) {
    const accy_entry *entry = nullptr, *chosen = nullptr;
    if (accy_bundle_entry(bundle, i, &entry) != ACCY_OK) continue;
    const char* family = accy_entry_family(entry);
    const accy_device_info cpu{ACCY_DEVICE_CPU, ACCY_CPU_AVX2, 2, 90, 1024, 2};
    const accy_named_scalar extent{"n", 1000, 0};
    accy_bundle_resolve(bundle, &cpu, family, nullptr, &extent, 1, &chosen, explanation, sizeof explanation);
    exercise_inferring(bundle, *entry, cpu);
    for (const bool resolving : {false, true}) {
      accy_kernel* kernel = nullptr;
      if (resolving) accy_kernel_load_family(bundle, idle_gpu, family, nullptr, 0, &kernel);
      if (!resolving) accy_kernel_load(entry, idle_gpu, 0, &kernel);
      for (const uint64_t number : {uint64_t{0}, uint64_t{100}, UINT64_MAX}) {
        const std::vector<accy_arg> args = plausible_call(*entry, resolving, number);
        accy_kernel_choose(kernel, args.data(), args.size(), &chosen, explanation, sizeof explanation);
        void* workspace = reinterpret_cast<void*>(uint64_t{1} << 60);
        accepted += accy_launch(kernel, args.data(), args.size(), workspace, size_t{1} << 40, nullptr) == ACCY_OK;
      }
      accy_kernel_unload(kernel);
    }
  }
  accy_bundle_close(bundle);
  return accepted;
}

}  // namespace accy::test
