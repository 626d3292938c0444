#include "platform/vector_neon.h"

#include "kernels/delta_net/band.h"

namespace gesso::kernels {

constinit const DeltaNetKernels kNeonDeltaNet{"NEON", Band<platform::Neon>::advance};

}  // namespace gesso::kernels
