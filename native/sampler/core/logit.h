#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "platform/half.h"
#include "sampler/core/row.h"

namespace gesso::sampler {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kLargest = std::numeric_limits<float>::max();

// A logit as the model wrote it.
inline float logit_at(Row row, int32_t token) {
  if (row.format == Format::kF32) return static_cast<const float*>(row.data)[token];
  const uint16_t bits = static_cast<const uint16_t*>(row.data)[token];
  return row.format == Format::kF16 ? platform::widen_f16(bits) : platform::widen_bf16(bits);
}

// NaN counts as -inf, and +inf as the largest float, so that a softmax is always defined.
inline float sanitize(float logit) { return std::isnan(logit) ? -kInfinity : std::min(logit, kLargest); }

// Gemma's soft cap on a sanitised logit, or none if `cap` is 0. A token with no chance is not given one.
inline float soft_cap(float logit, float cap) {
  return cap == 0 || logit == -kInfinity ? logit : static_cast<float>(cap * std::tanh(double{logit} / cap));
}

// The nearest finite float. Stages round through it, so no penalty is ever large enough to ban a token.
inline float saturate(double logit) {
  return static_cast<float>(std::clamp<double>(logit, -kLargest, kLargest));
}

}  // namespace gesso::sampler
