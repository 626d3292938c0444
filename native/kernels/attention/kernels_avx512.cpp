#include "platform/vector_avx512.h"

#include "kernels/attention/tiling.h"

namespace gesso::kernels {

constinit const AttentionKernels kAvx512Attention =
    attention_kernels<platform::Avx512, /*kRegisters=*/32>("AVX-512");

}  // namespace gesso::kernels
