#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sampler/core/settings.h"

namespace gesso::sampler {

// A back end: the reference, the tuned path on one instruction set or on Accelerate, or a GPU's kernels.
// kAutomatic leaves the choice to sampler/routing.h.
enum class Target { kReference, kPortable, kAvx2, kAvx512, kNeon, kAccelerate, kMetal, kCuda, kAutomatic };

inline constexpr size_t kTargetCount = static_cast<size_t>(Target::kAutomatic);

inline bool is_gpu(Target target) { return target == Target::kMetal || target == Target::kCuda; }

enum class Algorithm {
  kFullSort,     // The reference: every stage on a sorted list of every token.
  kArgmax,       // One pass for the maximum; filters that would keep it anyway are skipped.
  kSelectFirst,  // A filter leaves a short list, and the later stages run on that.
  kGumbelMax,    // The support stays wide, and is drawn from where it lies.
  kRejection,    // Dual-pivot rejection, for a top-p whose support is wide.
  kDense,        // A stage rewrites every logit, in a copy.
};

// Up to this many survivors, sorting them is quicker than sweeping their blocks again.
inline constexpr int32_t kShortList = 256;

// What the settings call for. A row can still turn out narrower or wider than they suggest, so each
// draw reports the algorithm that it really used.
Algorithm route(Target target, const Settings& settings);

// Whether the settings leave nothing to chance.
bool is_greedy(const Settings& settings);

std::string_view name_of(Target target);
std::string_view name_of(Algorithm algorithm);

}  // namespace gesso::sampler
