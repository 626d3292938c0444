#include "platform/vector_avx512.h"
#include "sampler/cpu/kernel_bodies.h"

namespace gesso::sampler::cpu {

constinit const Kernels kAvx512Kernels = KernelsOver<platform::Avx512>::table();

}  // namespace gesso::sampler::cpu
