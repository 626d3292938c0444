#pragma once

#include <cstdint>

#include "sampler/core/route.h"

namespace gesso::sampler {

// One step's sampling: a token from one row under the default settings, or the reduction of a canvas.
struct Workload {
  int32_t vocabulary_size;
  // 0 for a token.
  int32_t canvas_rows;
  int32_t threads;
};

// The median time of a step in microseconds, on made-up logits that lie where the back end reads them in
// place. Throws std::runtime_error for a back end that is off.
double time_backend(Target target, const Workload& workload);

}  // namespace gesso::sampler
