#pragma once

#include <atomic>

#include "kernels/delta_net/kernels.h"

namespace gesso::kernels {

// Each of `threads` threads calls this once. They claim their work from `progress`, which begins at 0.
void advance(const DeltaNetKernels& kernels, const DeltaNet& net, std::atomic<int64_t>& progress,
             int32_t threads);

}  // namespace gesso::kernels
