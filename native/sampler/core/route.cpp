#include "sampler/core/route.h"

#include <algorithm>
#include <array>
#include <span>

namespace gesso::sampler {
namespace {

using Stages = std::span<const Stage>;

bool keeps_the_best(Stage stage) {
  return stage == Stage::kTopNSigma || stage == Stage::kTopK || stage == Stage::kTopP ||
         stage == Stage::kMinP || stage == Stage::kTopA || stage == Stage::kTemperature;
}

bool takes_the_argmax(const Settings& settings) {
  const auto& stages = settings.stages;
  return is_greedy(settings) &&
         std::all_of(std::find_if_not(stages.begin(), stages.end(), is_sparse), stages.end(), keeps_the_best);
}

// Rejection draws before it knows the support, so it must know what follows top-p: at most a min-p, which
// becomes its first floor, and then a fixed temperature.
bool can_reject(const Settings& settings, Stages later) {
  if (!later.empty() && later.front() == Stage::kMinP) later = later.subspan(1);
  const bool fixed_temperature = settings.temperature > 0 && settings.dynatemp_range == 0;
  if (!later.empty() && later.front() == Stage::kTemperature && fixed_temperature) later = later.subspan(1);
  return later.empty() && settings.min_keep <= 1;
}

}  // namespace

bool is_greedy(const Settings& settings) {
  const auto& stages = settings.stages;
  return settings.temperature <= 0 && settings.dynatemp_range == 0 &&
         std::find(stages.begin(), stages.end(), Stage::kTemperature) != stages.end();
}

Algorithm route(Target target, const Settings& settings) {
  if (target == Target::kReference) return Algorithm::kFullSort;
  if (takes_the_argmax(settings)) return Algorithm::kArgmax;
  const Stages stages = settings.stages;
  bool is_tempered = false;
  for (size_t index = 0; index < stages.size(); ++index) {
    const Stage stage = stages[index];
    if (is_sparse(stage) && is_tempered) return Algorithm::kDense;
    is_tempered = is_tempered || stage == Stage::kTemperature;
    if (is_sparse(stage) || stage == Stage::kXtc) continue;
    if (stage == Stage::kTemperature && !is_greedy(settings)) continue;
    if (stage == Stage::kTopK && std::min(settings.top_k, settings.vocabulary_size) > kShortList) continue;
    if (stage == Stage::kSmoothing || stage == Stage::kAdaptiveP) return Algorithm::kDense;
    if (stage == Stage::kTopP && can_reject(settings, stages.subspan(index + 1)))
      return Algorithm::kRejection;
    return Algorithm::kSelectFirst;
  }
  return Algorithm::kGumbelMax;
}

std::string_view name_of(Target target) {
  constexpr std::array kNames{"reference",  "portable", "avx2", "avx512", "neon",
                              "accelerate", "metal",    "cuda", "auto"};
  return kNames.at(static_cast<size_t>(target));
}

std::string_view name_of(Algorithm algorithm) {
  constexpr std::array kNames{"full-sort", "argmax", "select-first", "gumbel-max", "rejection", "dense"};
  return kNames.at(static_cast<size_t>(algorithm));
}

}  // namespace gesso::sampler
