#pragma once

#include <cstddef>
#include <cstdint>

#include "sampler/core/backend.h"
#include "sampler/gpu/gpu_sampler.h"
#include "sampler/gpu/layout.h"

namespace gesso::sampler::gpu {

// The most candidates that come back for the host to finish. Sorting more costs as much as copying the row.
inline constexpr int32_t kLongestList = 1024;

// How a step's stages are shared out. The GPU runs them for as long as it can, and the host runs the rest.
struct Program {
  // All but where the row, the patch and the list lie.
  Plan plan;
  // Stages before the first index make the patch, and those from the second on are the host's.
  size_t patch_end = 0;
  size_t host_begin = 0;
  // The product of the temperatures before host_begin.
  double temperature = 1;
  Decline decline = Decline::kNone;
};

// A pure function of the step's settings, its mask and its XTC coin.
Program program_for(const Step& step);

// Lists a row's `count` best tokens, and weighs the row at temperature 1.
Plan plan_for_top(int32_t size, int32_t count);

// A draw from the row as it is, whose sums give the model's own entropy.
Plan plan_for_entropy(int32_t size);

}  // namespace gesso::sampler::gpu
