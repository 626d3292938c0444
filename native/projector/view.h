#pragma once

#include <cstddef>
#include <cstdint>

namespace gesso::projector {

// The size to which a picture is scaled before the encoder prepares it, and the cells that it aims for.
struct View {
  int32_t width;
  int32_t height;
  int32_t budget;
};

struct Memory {
  size_t cpu_bytes = 0;
  size_t gpu_bytes = 0;
};

}  // namespace gesso::projector
