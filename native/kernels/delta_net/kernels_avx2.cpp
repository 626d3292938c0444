#include "platform/vector_avx2.h"

#include "kernels/delta_net/band.h"

namespace gesso::kernels {

constinit const DeltaNetKernels kAvx2DeltaNet{"AVX2", Band<platform::Avx2>::advance};

}  // namespace gesso::kernels
