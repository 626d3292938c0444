#pragma once

#include <functional>

#include "models/diffusion_gemma/hyperparameters.h"
#include "models/diffusion_gemma/layout.h"
#include "models/diffusion_gemma/state.h"
#include "models/diffusion_gemma/weights.h"

namespace gesso::models::diffusion_gemma {

// All that a graph is built from. It is made from the header alone: no tensor has memory yet.
struct Network {
  Network(const GgufFile& file, const LayoutOptions& options)
      : model(read_hyperparameters(file)),
        layout(model, options),
        store(file, std::bind_front(&Layout::place_of, &layout)),
        weights(claim_weights(store, model)),
        state(model, layout) {}

  Hyperparameters model;
  Layout layout;
  WeightStore store;
  Weights weights;
  State state;
};

}  // namespace gesso::models::diffusion_gemma
