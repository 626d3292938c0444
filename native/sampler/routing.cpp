#include "sampler/routing.h"

#include <algorithm>

#include "sampler/cpu/instruction_sets.h"

namespace gesso::sampler {

Target first_choice(Target wanted, Home home) {
  if (wanted != Target::kAutomatic) return wanted;
  return home == Home::kCuda ? Target::kCuda : cpu::supported_targets().back();
}

Target next_choice(Target target) {
  const std::span<const Target> sets = cpu::supported_targets();
  if (target >= Target::kAccelerate) return sets.back();
  const auto found = std::ranges::find(sets, target);
  return found == sets.begin() || found == sets.end() ? Target::kReference : *(found - 1);
}

}  // namespace gesso::sampler
