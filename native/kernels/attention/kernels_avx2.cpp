#include "platform/vector_avx2.h"

#include "kernels/attention/tiling.h"

namespace gesso::kernels {

constinit const AttentionKernels kAvx2Attention =
    attention_kernels<platform::Avx2, /*kRegisters=*/16>("AVX2");

}  // namespace gesso::kernels
