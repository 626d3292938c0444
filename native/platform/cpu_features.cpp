#include "platform/cpu_features.h"

#include <cstdint>

#if defined(GESSO_X64) && defined(_MSC_VER)
#include <intrin.h>
#elif defined(GESSO_X64)
#include <cpuid.h>
#elif defined(GESSO_ARM64) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace gesso::platform {

#ifdef GESSO_X64

namespace {

struct Registers {
  uint32_t eax, ebx, ecx, edx;
};

Registers cpuid(uint32_t leaf) {
  Registers registers{};
#ifdef _MSC_VER
  __cpuidex(reinterpret_cast<int*>(&registers), static_cast<int>(leaf), 0);
#else
  __cpuid_count(leaf, 0, registers.eax, registers.ebx, registers.ecx, registers.edx);
#endif
  return registers;
}

// Which registers the operating system saves when it switches threads.
uint32_t saved_state() {
#ifdef _MSC_VER
  return static_cast<uint32_t>(_xgetbv(0));
#else
  uint32_t low = 0;
  __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
#endif
}

bool has_all(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

}  // namespace

InstructionSet widest_instruction_set() {
  constexpr uint32_t kFmaPopcntXsaveAvxF16c = 1U << 12 | 1U << 23 | 1U << 27 | 1U << 28 | 1U << 29;
  constexpr uint32_t kAvx2 = 1U << 5;
  constexpr uint32_t kAvx512FDqBwVl = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31;
  constexpr uint32_t kYmmState = 0x06;
  constexpr uint32_t kZmmState = 0xe6;
  if (cpuid(0).eax < 7 || !has_all(cpuid(1).ecx, kFmaPopcntXsaveAvxF16c)) return InstructionSet::kPortable;
  const uint32_t features = cpuid(7).ebx;
  if (!has_all(features, kAvx2) || !has_all(saved_state(), kYmmState)) return InstructionSet::kPortable;
  if (!has_all(features, kAvx512FDqBwVl) || !has_all(saved_state(), kZmmState)) {
    return InstructionSet::kAvx2;
  }
  return InstructionSet::kAvx512;
}

bool has_byte_dot_product() {
  constexpr uint32_t kVnni = 1U << 11;
  return widest_instruction_set() == InstructionSet::kAvx512 && has_all(cpuid(7).ecx, kVnni);
}

#elif defined(GESSO_ARM64)

InstructionSet widest_instruction_set() { return InstructionSet::kNeon; }

bool has_byte_dot_product() {
#ifdef __linux__
  constexpr uint64_t kDotProduct = 1U << 20;
  return (getauxval(AT_HWCAP) & kDotProduct) != 0;
#elif defined(__APPLE__)
  return true;
#else
  return false;
#endif
}

#else

InstructionSet widest_instruction_set() { return InstructionSet::kPortable; }

bool has_byte_dot_product() { return false; }

#endif

}  // namespace gesso::platform
