#include "kernels/attention/kernels.h"

#include "platform/cpu_features.h"

namespace gesso::kernels {

std::vector<const AttentionKernels*> supported_attention_kernels() {
#ifdef GESSO_X64
  const platform::InstructionSet widest = platform::widest_instruction_set();
  if (widest == platform::InstructionSet::kAvx512) return {&kAvx512Attention, &kAvx2Attention};
  if (widest == platform::InstructionSet::kAvx2) return {&kAvx2Attention};
  return {};
#elif defined(GESSO_ARM64)
  return {&kNeonAttention};
#else
  return {};
#endif
}

}  // namespace gesso::kernels
