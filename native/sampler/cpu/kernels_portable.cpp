#include "platform/vector_portable.h"
#include "sampler/cpu/kernel_bodies.h"

namespace gesso::sampler::cpu {

constinit const Kernels kPortableKernels = KernelsOver<platform::Portable>::table();

}  // namespace gesso::sampler::cpu
