#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sampler/core/backend.h"
#include "sampler/core/route.h"
#include "sampler/core/row.h"

namespace gesso::sampler {

// A row's nucleus is the tokens whose probability is at least kNucleusFloor, provided that there are at most
// kLargestNucleus of them and that all the others together have at most kNucleusTail. A flatter row has none.
inline constexpr int32_t kLargestNucleus = 64;
inline constexpr double kNucleusTail = 1.0 / 256;
inline constexpr double kNucleusFloor = kNucleusTail / kLargestNucleus;

struct Chance {
  int32_t token;
  float probability;

  bool operator==(const Chance&) const = default;
};

// By token.
using Nucleus = std::vector<Chance>;

// The nucleus of a row in which these tokens, in any order, reach kNucleusFloor.
Nucleus nucleus_of(std::vector<Chance> likely);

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
  // Empty unless the canvas asks for it.
  Nucleus nucleus = {};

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
  // Above 0, the rows hold logits that have yet to go through soft_cap().
  float logit_cap = 0;
  bool finds_nuclei = false;
};

// Throws std::invalid_argument if the sizes disagree, or a number is out of range.
void check_canvas(const Canvas& canvas, std::span<const CanvasCell> cells);

}  // namespace gesso::sampler
