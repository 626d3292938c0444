#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sampler/core/backend.h"
#include "sampler/core/patch.h"
#include "sampler/gpu/layout.h"
#include "sampler/gpu/queue.h"
#include "sampler/gpu/tuning.h"

namespace gesso::sampler::gpu {

// All that one decode step asks of the GPU, and then the answers.
class Tasks {
 public:
  void clear();

  // Adds a step's mask and its first stages, which are sparse. The mask's bits must last until run().
  Patching add_patch(const Step& step, size_t stage_count);

  // Returns the task's number.
  size_t add(Plan plan, Row row);

  // Runs them all in one sequence of launches, with one wait. There is at least one.
  void run(Queue& queue, const Tuning& tuning, const AwaitModel& await_model);

  [[nodiscard]] const Result& result(size_t task) const { return results_[task]; }

  // In no order. The result's count is greater if some did not fit.
  [[nodiscard]] std::span<const Listed> list(size_t task) const;

 private:
  uint32_t add_mask(std::span<const uint32_t> allowed);
  void add_layer(uint32_t layer);
  void choose_passes(const Tuning& tuning, size_t slices);

  Patch patch_;
  std::vector<Plan> plans_;
  std::vector<Row> rows_;
  std::vector<Change> changes_;
  std::vector<std::span<const uint32_t>> masks_;
  uint32_t listed_ = 0;
  std::vector<Pass> passes_;
  std::vector<std::byte> upload_;
  const Result* results_ = nullptr;
  const Listed* lists_ = nullptr;
};

}  // namespace gesso::sampler::gpu
