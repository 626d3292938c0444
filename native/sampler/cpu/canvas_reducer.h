#pragma once

#include <cstdint>
#include <vector>

#include "sampler/core/canvas.h"
#include "sampler/core/row.h"
#include "sampler/cpu/blocked_row.h"
#include "sampler/cpu/kernels.h"

namespace gesso::sampler::cpu {

// Reduces canvas rows, which together are far larger than any cache. A row is taken in chunks that stay
// in the first-level cache between the pass for their maximum and the pass that weighs them against it,
// and the second pass prefetches the next chunk, so memory and arithmetic overlap.
class CanvasReducer {
 public:
  // The canvas outlives the reducer.
  CanvasReducer(const Kernels& kernels, const Canvas& canvas) : part_(kernels), canvas_(canvas) {}

  // Sets all of the cell but drawn_probability. The temperature is above 0.
  CanvasCell reduce(Row row, double temperature, double uniform);

 private:
  // A run of tokens, weighed against its own best.
  struct Run {
    int32_t first;
    int32_t size;
    double best;
    Totals totals;
  };

  int32_t open(Row row, int32_t first, int32_t size);
  int32_t split(Row row, int32_t first, int32_t size, int32_t run_size);
  [[nodiscard]] double depth_of(double logit) const { return (best_ - logit) / temperature_; }
  [[nodiscard]] Run run_holding(double& mass_before) const;
  Nucleus find_nucleus(Row row, double mass);
  int32_t draw(Row row, double mass_before);

  BlockedRow part_;
  const Canvas& canvas_;
  // Only runs with a finite logit.
  std::vector<Run> runs_;
  double temperature_ = 1;
  double best_ = 0;
};

}  // namespace gesso::sampler::cpu
