#pragma once

#include <string>

#include "sampler/core/route.h"
#include "sampler/gpu/gpu_sampler.h"
#include "sampler/staging.h"

namespace gesso::sampler {

struct SelfTest {
  bool passed;
  // What was compared, or the first thing that differed.
  std::string detail;
};

// Runs each kernel and algorithm of a host target against the reference, in a few milliseconds.
SelfTest self_test(Target target);

// The same for a GPU, with all the settings in one batch. Throws std::runtime_error if the device fails.
SelfTest self_test(gpu::GpuSampler& sampler, Staging& staging);

}  // namespace gesso::sampler
