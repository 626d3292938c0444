#include "platform/vector_neon.h"
#include "sampler/cpu/kernel_bodies.h"

namespace gesso::sampler::cpu {

constinit const Kernels kNeonKernels = KernelsOver<platform::Neon>::table();

}  // namespace gesso::sampler::cpu
