#include "platform/vector_neon.h"

#include "kernels/attention/tiling.h"

namespace gesso::kernels {

constinit const AttentionKernels kNeonAttention =
    attention_kernels<platform::Neon, /*kRegisters=*/32>("NEON");

}  // namespace gesso::kernels
