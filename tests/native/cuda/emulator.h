#pragma once

#include <memory>

#include "models/cuda/queue.h"

namespace gesso::test {

// Runs the products' CUDA source on the CPU, at once, with a fiber for each thread. It goes with ggml's CPU
// back end, whose tensors it can reach.
std::unique_ptr<models::cuda::Queue> open_emulator(const models::cuda::Capabilities& capabilities);

}  // namespace gesso::test
