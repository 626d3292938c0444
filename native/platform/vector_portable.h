#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "platform/half.h"

namespace gesso::platform {
namespace {

// The vector type in plain C++, for any CPU. It also defines what each operation means for the other three.
//
// A kernel is a template over one of these types. Each type is in an unnamed namespace, so that whatever is
// compiled with wide instructions stays private to its file, and the linker cannot pick it for another
// caller.
struct Portable {
  static constexpr int32_t kWidth = 4;
  using Vector = std::array<float, kWidth>;
  // All ones in a lane that is set.
  using Mask = std::array<uint32_t, kWidth>;

  template <typename Result = Vector, typename Lane>
  static Result each(Lane lane) {
    return {lane(0), lane(1), lane(2), lane(3)};
  }

  static Vector splat(float value) { return {value, value, value, value}; }
  static Vector load(const float* values) {
    return each([&](int i) { return values[i]; });
  }
  static Vector load_f16(const uint16_t* bits) {
    return each([&](int i) { return widen_f16(bits[i]); });
  }
  static Vector load_bf16(const uint16_t* bits) {
    return each([&](int i) { return widen_bf16(bits[i]); });
  }
  static Vector load_i8(const int8_t* values) {
    return each([&](int i) { return static_cast<float>(values[i]); });
  }
  static Vector splat_f16(uint16_t bits) { return splat(widen_f16(bits)); }
  static void store(float* values, Vector a) { std::memcpy(values, a.data(), sizeof a); }
  // Stores past the caches, at an address that is a multiple of the size of a vector.
  static void stream(float* values, Vector a) { store(values, a); }
  // Other threads may read what was streamed only after this.
  static void finish_streams() {}
  // A hint that an address will soon be read.
  static void prefetch(uintptr_t /*address*/) {}
  // The same, into the first-level cache.
  static void prefetch_near(uintptr_t /*address*/) {}
  // A hint to keep a vector in a register. GCC would rather load it again for each use.
  static Vector held(Vector a) { return a; }

  static Vector add(Vector a, Vector b) {
    return each([&](int i) { return a[i] + b[i]; });
  }
  static Vector subtract(Vector a, Vector b) {
    return each([&](int i) { return a[i] - b[i]; });
  }
  static Vector multiply(Vector a, Vector b) {
    return each([&](int i) { return a[i] * b[i]; });
  }
  static Vector divide(Vector a, Vector b) {
    return each([&](int i) { return a[i] / b[i]; });
  }
  static Vector multiply_add(Vector a, Vector b, Vector c) { return add(multiply(a, b), c); }
  static Vector max(Vector a, Vector b) {
    return each([&](int i) { return a[i] > b[i] ? a[i] : b[i]; });
  }
  // Multiplies by 2 to the power of the whole number in the low mantissa bits of `b`.
  static Vector add_to_exponent(Vector a, Vector b) {
    return each([&](int i) {
      return std::bit_cast<float>(std::bit_cast<uint32_t>(a[i]) + (std::bit_cast<uint32_t>(b[i]) << 23));
    });
  }
  static float largest(Vector a) { return std::max({a[0], a[1], a[2], a[3]}); }
  static float total(Vector a) { return (a[0] + a[2]) + (a[1] + a[3]); }
  static void store_totals(float* four, Vector a, Vector b, Vector c, Vector d) {
    store(four, {total(a), total(b), total(c), total(d)});
  }

  static Mask at_least(Vector a, Vector b) {
    return each<Mask>([&](int i) { return a[i] >= b[i] ? ~0U : 0U; });
  }
  static Mask both(Mask a, Mask b) {
    return each<Mask>([&](int i) { return a[i] & b[i]; });
  }
  static Vector select(Mask mask, Vector a, Vector b) {
    return each([&](int i) {
      return std::bit_cast<float>((std::bit_cast<uint32_t>(a[i]) & mask[i]) |
                                  (std::bit_cast<uint32_t>(b[i]) & ~mask[i]));
    });
  }
  static Vector or_zero(Mask mask, Vector a) { return select(mask, a, splat(0)); }
  // One bit for each lane, the first lowest.
  static uint32_t lanes(Mask mask) { return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8); }
  static int32_t first_lane(uint32_t lanes) { return std::countr_zero(lanes); }
  static int32_t count(Mask mask) { return -static_cast<int32_t>(mask[0] + mask[1] + mask[2] + mask[3]); }
};

}  // namespace
}  // namespace gesso::platform
