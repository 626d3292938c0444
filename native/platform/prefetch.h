#pragma once

#include <bit>
#include <cstdint>

#ifndef __GNUC__
#include <intrin.h>
#endif

namespace gesso::platform {
namespace {

// The vector types' two hints. vector_portable.h says what each means.
struct Prefetches {
  static void prefetch(uintptr_t address) {
    [[maybe_unused]] const auto* byte = std::bit_cast<const char*>(address);
#if defined(__GNUC__) && defined(__x86_64__)
    // GCC would move its built-in prefetches out of order, which costs a Zen 3 up to a third of its
    // bandwidth.
    __asm__ volatile("prefetcht1 %0" : : "m"(*byte));
#elif defined(__GNUC__)
    __builtin_prefetch(byte, 0, 2);
#elif defined(_M_X64)
    _mm_prefetch(byte, _MM_HINT_T1);
#endif
  }

  static void prefetch_near(uintptr_t address) {
    [[maybe_unused]] const auto* byte = std::bit_cast<const char*>(address);
#ifdef __GNUC__
    __builtin_prefetch(byte, 0, 3);
#elif defined(_M_X64)
    _mm_prefetch(byte, _MM_HINT_T0);
#endif
  }
};

}  // namespace
}  // namespace gesso::platform
