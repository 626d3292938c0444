#pragma once

#include <cstddef>
#include <cstdint>

// The tightest loops that one instruction set has for reading memory and for multiplying bytes.
namespace gesso::bench {

struct Probe {
  const char* name;
  // Reads `bytes` bytes as `streams` equal parts, side by side, and prefetches `ahead` bytes ahead in each.
  void (*read)(const std::byte* memory, size_t bytes, size_t streams, size_t ahead);
  // Returns the operations that it did, of which a multiplication with its addition is two.
  double (*multiply)();
};

extern const Probe kAvx2Probe;
extern const Probe kVnniProbe;
extern const Probe kDotProductProbe;

// The compiler must have the value in a register here, and may assume nothing of it afterwards.
template <typename Vector>
void pin(Vector& value) {
#ifdef __aarch64__
  asm volatile("" : "+w"(value));
#else
  asm volatile("" : "+v"(value));
#endif
}

template <typename Set>
void read(const std::byte* memory, size_t bytes, size_t streams, size_t ahead) {
  constexpr size_t kLine = 64;
  const size_t part = bytes / streams;
  for (size_t at = 0; at < part; at += kLine) {
    for (const std::byte* line = memory + at; line < memory + bytes; line += part) {
      __builtin_prefetch(line + ahead);
      for (size_t offset = 0; offset < kLine; offset += sizeof(typename Set::Vector)) {
        auto value = *reinterpret_cast<const typename Set::Vector*>(line + offset);
        pin(value);
      }
    }
  }
}

template <typename Set>
double multiply() {
  constexpr int32_t kTurns = 1 << 22;
  // Enough independent sums to hide an instruction's latency.
  constexpr int32_t kSums = 12;
  typename Set::Vector sums[kSums] = {};
  typename Set::Vector bytes{};
  for (int32_t turn = 0; turn < kTurns; ++turn) {
#pragma GCC unroll 12
    for (auto& sum : sums) {
      pin(bytes);
      sum = Set::dot(sum, bytes);
      pin(sum);
    }
  }
  return 2.0 * sizeof bytes * kSums * kTurns;
}

}  // namespace gesso::bench
