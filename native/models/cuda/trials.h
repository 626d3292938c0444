#pragma once

#include <optional>
#include <string>

#include "llama/api.h"
#include "models/cuda/queue.h"

// What the kernels must pass on a card before they are used there. Both throw if it has too little memory.
namespace gesso::models::cuda {

// Holds every format and tiling to sums in double precision. Returns the first fault, as a clause.
std::optional<std::string> self_test(ggml_backend_t backend, Queue& queue);

// In milliseconds.
struct Timing {
  double ours;
  double ggml;
};

// Times products of a canvas with Q4_K weights: a plain matrix, or 128 experts.
Timing race(ggml_backend_t backend, Queue& queue, bool experts);

}  // namespace gesso::models::cuda
