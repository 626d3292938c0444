#pragma once

#include <cstddef>
#include <vector>

#include "llama/api.h"

namespace gesso::models {

using llama::api;
using llama::Owned;

using Device = ggml_backend_dev_t;

// Throws if ggml has loaded no CPU back end.
Device cpu_device();

struct Gpu {
  Device device;
  bool integrated;
  size_t free_bytes;
  size_t total_bytes;
};

// The GPUs that llama.cpp spreads a model over, in its order: integrated ones only where there is no other.
std::vector<Gpu> usable_gpus();

// The largest of those. Null when there is none.
Device best_gpu();

bool is_cpu(Device device);

// Bytes of main memory and of the GPU's.
struct Memory {
  size_t ram = 0;
  size_t vram = 0;

  void add(Device device, size_t bytes) { (is_cpu(device) ? ram : vram) += bytes; }
};

}  // namespace gesso::models
