#pragma once

#include <cstdint>
#include <vector>

#include "sampler/core/backend.h"
#include "sampler/core/row.h"
#include "sampler/sampler.h"

namespace gesso::sampler {

// A sampler's next step, laid open. Vectors are indexed by token.
struct Survey {
  // The distribution that draws come from. Under XTC it is the blend of both sides of the coin.
  std::vector<double> probabilities;
  double entropy = 0;
  std::vector<int32_t> counts;
  // What sample() would return, but that it reports a cap or a mismatch in any of the draws.
  Draw draw;
};

// Takes the next step `draws` times under independent noise, on the sampler's back end.
Survey survey(const Sampler& sampler, Row row, int32_t draws);

}  // namespace gesso::sampler
