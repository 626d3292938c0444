#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/diffusion_gemma/network.h"
#include "models/diffusion_gemma/transposed_embedding.h"
#include "models/ggml/scheduler.h"
#include "sampler/core/canvas.h"

namespace gesso::models::diffusion_gemma {

// What a step predicted, besides its logits.
struct Prediction {
  double temperature = 0;
  std::vector<int32_t> banned = {};
  // One for each row. A flat row's is empty.
  std::vector<sampler::Nucleus> nuclei = {};
};

// See Conditioning in main/engine/process/addon/diffusion-gemma.ts.
struct ConditioningCounts {
  int32_t peaked_rows = 0;
  int32_t flat_rows = 0;
  int32_t tokens = 0;
};

// Turns one step's prediction into the next one's input: each position's expected embedding.
//
// A peaked row sums the embeddings of its nucleus, renormalised. That is off by at most 2 * kNucleusTail of
// the longest embedding. A flat row sums over the whole vocabulary. Which rows are flat changes at each step,
// so this has a small graph of its own, and the decoder's stays the same.
class SelfConditioning {
 public:
  // It has no memory yet. The network outlives it.
  SelfConditioning(const Network& network, int32_t threads);

  // Takes all the memory that it will need, once the network has its own.
  void load();
  // Adds that memory to `memory` instead.
  void pretend(Memory& memory);

  // Writes the state's expected embeddings for the prediction's rows. The state holds their logits.
  ConditioningCounts compute(const Prediction& prediction);

 private:
  const Network& network_;
  TransposedEmbedding transposed_;
  Scheduler scheduler_;
};

}  // namespace gesso::models::diffusion_gemma
