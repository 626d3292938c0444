#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "models/ggml/devices.h"

namespace gesso::models {

// Runs one graph at a time on the CPU and perhaps a GPU, and owns the memory for intermediate results.
class Scheduler {
 public:
  // `gpu` may be null. No graph may have more than `graph_size` tensors.
  Scheduler(Device gpu, int32_t threads, size_t graph_size);

  // Null without a GPU.
  [[nodiscard]] ggml_backend_t gpu_backend() const {
    return backends_.size() > 1 ? backends_[0].get() : nullptr;
  }

  // The memory that `reserve` would take for this graph.
  Memory measure(ggml_cgraph* graph);
  // Takes the memory now, so that a graph up to this size cannot fail for lack of it later.
  void reserve(ggml_cgraph* graph);

  // Gives the graph its memory, which the previous one loses. It can then be computed any number of times.
  void prepare(ggml_cgraph* graph);
  void compute(ggml_cgraph* graph);

 private:
  // In order of preference.
  std::vector<Device> devices_;
  std::vector<Owned<ggml_backend>> backends_;
  Owned<ggml_backend_sched> scheduler_;
};

}  // namespace gesso::models
