#include "base/processor.hpp"

#include <accy/format/architecture.hpp>

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/utsname.h>

#include <fstream>

#include "base/text.hpp"
#endif

namespace accy::loader {

const char* level_name(accy_cpu_level level) {
  return kCpuLevelNames[std::clamp(level, ACCY_CPU_BASELINE, ACCY_CPU_AVX512) - ACCY_CPU_BASELINE];
}

#if defined(__x86_64__)

namespace {

struct Cpuid {
  explicit Cpuid(unsigned leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

}  // namespace

const char* machine() { return "x86_64"; }

std::string processor_model() {
  const Cpuid brand[] = {Cpuid(0x80000002), Cpuid(0x80000003), Cpuid(0x80000004)};
  const auto* begin = reinterpret_cast<const char*>(brand);
  const char* end = begin + sizeof brand;
  while (begin < end && *begin == ' ') ++begin;
  while (begin < end && (end[-1] == ' ' || end[-1] == '\0')) --end;
  return {begin, end};
}

// The levels are x86-64-v3 and -v4. The operating system must also save their registers.
accy_cpu_level best_cpu_level() {
  constexpr unsigned kLzcnt = 1U << 5, kSavesYmm = 0x06, kSavesZmm = 0xe6;
  const unsigned extended = Cpuid(7).ebx;
  if (!has_all(Cpuid(1).ecx, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B | bit_FMA |
                                 bit_MOVBE | bit_OSXSAVE | bit_AVX | bit_F16C) ||
      !has_all(extended, bit_BMI | bit_BMI2 | bit_AVX2) || !has_all(Cpuid(0x80000001).ecx, kLzcnt)) {
    return ACCY_CPU_BASELINE;
  }
  unsigned saved = 0;
  asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  if (!has_all(saved, kSavesYmm)) return ACCY_CPU_BASELINE;
  const bool avx512 = has_all(extended, bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
  return avx512 && has_all(saved, kSavesZmm) ? ACCY_CPU_AVX512 : ACCY_CPU_AVX2;
}

#else

const char* machine() {
  static const utsname system = [] {
    utsname names{};
    uname(&names);
    return names;
  }();
  return system.machine;
}

// Arm processors have no name, but an identification register.
std::string processor_model() {
  char midr[32] = "";
  std::ifstream("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1") >> midr;
  return format("%s %s", machine(), midr);
}

accy_cpu_level best_cpu_level() { return ACCY_CPU_BASELINE; }

#endif

}  // namespace accy::loader
