#include "platform/vector_avx2.h"
#include "sampler/cpu/kernel_bodies.h"

namespace gesso::sampler::cpu {

constinit const Kernels kAvx2Kernels = KernelsOver<platform::Avx2>::table();

}  // namespace gesso::sampler::cpu
