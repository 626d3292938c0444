#pragma once

#include <memory>

#include "llama/api.h"
#include "models/cuda/queue.h"

namespace gesso::models::cuda {

// Loads the kernels on the card of a CUDA back end. Throws std::runtime_error, with the reason, if it cannot.
std::unique_ptr<Queue> open_card(ggml_backend_t backend, bool may_use_hopper = true);

}  // namespace gesso::models::cuda
