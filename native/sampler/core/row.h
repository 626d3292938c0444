#pragma once

#include <cstdint>

namespace gesso::sampler {

enum class Format { kF32, kF16, kBF16 };

// One position's logits, wherever the model wrote them. The sampler only ever reads them.
struct Row {
  const void* data;
  int32_t size;
  Format format;
};

// A logit this many nats below the best is too light to change a sum. Vector code floors depths here,
// which keeps subnormals out of its arithmetic.
inline constexpr double kDeepest = 80;

}  // namespace gesso::sampler
