#pragma once

#include <cstdint>
#include <span>

#include "sampler/core/backend.h"
#include "sampler/core/route.h"
#include "sampler/core/row.h"

namespace gesso::sampler {

// What a denoising step needs of one position.
struct CanvasCell {
  // Both tokens are kNoToken when the row has no finite logit.
  int32_t argmax = kNoToken;
  int32_t drawn = kNoToken;
  int32_t nan_count = 0;
  // In nats.
  double entropy = 0;
  // The argmax's probability, and its lead over the runner-up's.
  double confidence = 0;
  double margin = 0;
  double drawn_probability = 0;

  bool operator==(const CanvasCell&) const = default;
};

struct Canvas {
  std::span<const Row> rows;
  // One number in [0, 1) for each row. The draw is the first token by id whose cumulative probability
  // exceeds it, leaving out any that is more than 80 nats below the best.
  std::span<const double> uniforms;
  // At 0 the draw is the argmax, and the rest is untempered.
  double temperature;
  // Whether entropy and probabilities are the model's own, with the temperature left to the draw alone.
  bool untempered = false;
  // Tokens that have no chance in any row, in rising order.
  std::span<const int32_t> banned = {};
};

// Throws std::invalid_argument if the sizes disagree, or a number is out of range.
void check_canvas(const Canvas& canvas, std::span<const CanvasCell> cells);

}  // namespace gesso::sampler
