#include "sampler/cpu/instruction_sets.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "platform/cpu_features.h"

namespace gesso::sampler::cpu {
namespace {

std::vector<Target> detect() {
  using platform::InstructionSet;
  const InstructionSet widest = platform::widest_instruction_set();
  if (widest == InstructionSet::kAvx512) return {Target::kPortable, Target::kAvx2, Target::kAvx512};
  if (widest == InstructionSet::kAvx2) return {Target::kPortable, Target::kAvx2};
  if (widest == InstructionSet::kNeon) return {Target::kPortable, Target::kNeon};
  return {Target::kPortable};
}

}  // namespace

std::span<const Target> supported_targets() {
  static const std::vector<Target> targets = detect();
  return targets;
}

const Kernels& kernels_for(Target target) {
  if (target == Target::kAccelerate) return accelerate_kernels();
  const std::span<const Target> supported = supported_targets();
  if (std::find(supported.begin(), supported.end(), target) == supported.end()) {
    throw std::invalid_argument("this CPU has no " + std::string(name_of(target)) + " kernels");
  }
#ifdef GESSO_X64
  if (target == Target::kAvx2) return kAvx2Kernels;
  if (target == Target::kAvx512) return kAvx512Kernels;
#elif defined(GESSO_ARM64)
  if (target == Target::kNeon) return kNeonKernels;
#endif
  return kPortableKernels;
}

}  // namespace gesso::sampler::cpu
