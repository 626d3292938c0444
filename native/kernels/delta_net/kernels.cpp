#include "kernels/delta_net/kernels.h"

#include "platform/cpu_features.h"

namespace gesso::kernels {

std::vector<const DeltaNetKernels*> supported_delta_net_kernels() {
#ifdef GESSO_X64
  const platform::InstructionSet widest = platform::widest_instruction_set();
  if (widest == platform::InstructionSet::kAvx512) return {&kAvx512DeltaNet, &kAvx2DeltaNet};
  if (widest == platform::InstructionSet::kAvx2) return {&kAvx2DeltaNet};
  return {};
#elif defined(GESSO_ARM64)
  return {&kNeonDeltaNet};
#else
  return {};
#endif
}

}  // namespace gesso::kernels
