#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "sampler/core/logit.h"

// Floats as consecutive integers. Bisecting these isolates one float in 32 steps at any magnitude, where
// bisecting values could take over 250.
namespace gesso::sampler::cpu {

// Both zeros have the same place, as they compare equal.
inline int64_t place_of(float value) {
  const int64_t magnitude = std::bit_cast<uint32_t>(value) & 0x7fffffffU;
  return std::signbit(value) ? -magnitude : magnitude;
}

inline float float_at(int64_t place) {
  const auto magnitude = std::bit_cast<float>(static_cast<uint32_t>(place < 0 ? -place : place));
  return place < 0 ? -magnitude : magnitude;
}

inline float next_above(float value) { return float_at(place_of(value) + 1); }
inline float next_below(float value) { return float_at(place_of(value) - 1); }
inline bool are_adjacent(float low, float high) { return place_of(high) - place_of(low) <= 1; }
inline float bit_midpoint(float low, float high) { return float_at((place_of(low) + place_of(high)) >> 1); }

// The least float that is at least `value`, and never -inf.
inline float round_up(double value) {
  const float nearest = saturate(value);
  return nearest < value ? next_above(nearest) : nearest;
}

inline float round_down(double value) { return -round_up(-value); }

}  // namespace gesso::sampler::cpu
