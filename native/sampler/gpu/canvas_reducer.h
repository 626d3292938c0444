#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sampler/core/canvas.h"
#include "sampler/gpu/layout.h"
#include "sampler/gpu/queue.h"
#include "sampler/gpu/tuning.h"

namespace gesso::sampler::gpu {

// Reduces all the rows of a canvas with two kernels.
class CanvasReducer {
 public:
  void reduce(Queue& queue, const Tuning& tuning, const Canvas& canvas, std::span<CanvasCell> cells,
              const AwaitModel& await_model);

 private:
  // A CanvasPlan for each row, and then the banned tokens.
  std::vector<std::byte> upload_;
};

}  // namespace gesso::sampler::gpu
