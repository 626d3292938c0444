#pragma once

#include <vector>

#include "sampler/core/backend.h"
#include "sampler/core/trace.h"

namespace gesso::sampler {

// What a trace keeps of a row: some tokens, and of the others only their total weight.
struct TruncatedRow {
  // Not empty. One whose fate is already set takes no part.
  std::vector<Trace::Entry> listed;
  // No other token's logit is higher.
  double ceiling;
  // The others' weight, in tokens at that ceiling.
  double tail_weight;
};

struct Replay {
  // In the order of `listed`, with a tail that follows Zipf's law.
  std::vector<Trace::Entry> entries;
  // For each, whether it meets another fate with the tail heaped on the fewest tokens, or spread over all.
  std::vector<uint8_t> doubted;
  // The most that any chance moves between those tails.
  double spread = 0;
};

// Runs the reference's stages on a truncated row. Throws std::invalid_argument for one that no trace holds.
Replay replay(const Step& step, const TruncatedRow& row);

}  // namespace gesso::sampler
