#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "sampler/core/row.h"
#include "sampler/gpu/device.h"
#include "sampler/gpu/layout.h"

namespace gesso::sampler::gpu {

// How a call's tasks map to grids, and how much memory they need.
struct Workload {
  size_t tasks;
  // In logits.
  uint32_t longest_row;
  uint32_t slice_size;
  size_t scratch_per_task;
  size_t result_bytes;

  [[nodiscard]] uint32_t slices() const { return (longest_row + slice_size - 1) / slice_size; }
};

// The slice size to use, which is the preferred one unless that would make too many.
uint32_t slice_size_for(uint32_t longest_row, uint32_t preferred);

// One kernel of a sequence. It has a group for each slice of each task, or one for each task.
struct Pass {
  const char* kernel;
  uint32_t threads;
  bool is_split;
};

// Runs a sequence of kernels for one wait, in memory that it keeps from call to call.
class Queue {
 public:
  Queue(Device& device, size_t scratch_limit) : device_(device), scratch_limit_(scratch_limit) {}

  // Binds the stretch of a tensor that holds all of `rows`, which are F32. There is at least one.
  void bind(std::span<const Row> rows);

  // Where a row starts in that stretch, in logits.
  [[nodiscard]] uint64_t place_of(Row row) const;

  // Returns the results, which last until the next call.
  const std::byte* run(const Workload& workload, std::span<const Pass> passes, Parameters parameters,
                       std::span<const std::byte> plans, const AwaitModel& await_model);

 private:
  struct Allocation {
    std::unique_ptr<Buffer> buffer;
    size_t bytes = 0;
  };

  const Buffer& reserve(Allocation& allocation, size_t bytes, Memory memory);

  Device& device_;
  size_t scratch_limit_;
  Binding logits_;
  uintptr_t first_address_ = 0;
  Allocation plans_;
  Allocation scratch_;
  Allocation results_;
};

}  // namespace gesso::sampler::gpu
