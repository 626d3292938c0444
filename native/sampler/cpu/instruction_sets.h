#pragma once

#include <span>

#include "sampler/core/route.h"
#include "sampler/cpu/kernels.h"

namespace gesso::sampler::cpu {

// The instruction sets that this CPU and its operating system can run, narrowest first. Never empty.
std::span<const Target> supported_targets();

// Throws std::invalid_argument for an instruction set that is not supported, and std::runtime_error for
// Accelerate where there is none.
const Kernels& kernels_for(Target target);

}  // namespace gesso::sampler::cpu
