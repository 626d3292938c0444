#include "platform/vector_avx512.h"

#include "kernels/delta_net/band.h"

namespace gesso::kernels {

constinit const DeltaNetKernels kAvx512DeltaNet{"AVX-512", Band<platform::Avx512>::advance};

}  // namespace gesso::kernels
