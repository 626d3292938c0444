#include "sampler/reference/transforms.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sampler/core/formulas.h"
#include "sampler/core/logit.h"

namespace gesso::sampler::reference {
namespace {

// Keeps the first `count`, and never fewer than `min_keep` or one.
void keep(Candidates& candidates, size_t count, int32_t min_keep = 1) {
  candidates.resize(std::min(candidates.size(), std::max<size_t>(count, std::max(min_keep, 1))));
}

// How many logits are at most `depth` below the best.
size_t count_within(const Candidates& candidates, double depth) {
  const double best = candidates.front().logit;
  return std::count_if(candidates.begin(), candidates.end(),
                       [&](const Candidate& candidate) { return best - candidate.logit <= depth; });
}

}  // namespace

Softmax::Softmax(const Candidates& candidates) : best(candidates.front().logit) {
  for (const Candidate& candidate : candidates) {
    const double share = weight(candidate);
    mass += share;
    mean_depth += share * (best - candidate.logit);
  }
  mean_depth /= mass;
  log_mass = std::log(mass);
}

double Softmax::weight(const Candidate& candidate) const { return std::exp(candidate.logit - best); }

void adjust(Candidates& candidates, const Patch& patch) {
  for (Candidate& candidate : candidates) {
    // Penalties work on floats, which the logits still are unless a temperature came first.
    candidate.logit = saturate(candidate.logit);
    if (const Adjustment* adjustment = patch.find(candidate.token)) {
      candidate.logit = adjustment->applied_to(candidate.logit);
    }
  }
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.logit == -kInfinity; });
  sort_by_rank(candidates);
}

void top_n_sigma(Candidates& candidates, double deviations) {
  const auto count = static_cast<double>(candidates.size());
  double sum = 0;
  for (const Candidate& candidate : candidates) sum += candidate.logit;
  double squares = 0;
  for (const Candidate& candidate : candidates) squares += std::pow(candidate.logit - sum / count, 2);
  keep(candidates, count_within(candidates, deviations * std::sqrt(squares / count)));
}

void top_k(Candidates& candidates, int32_t k) { keep(candidates, k); }

void typical(Candidates& candidates, double p, int32_t min_keep) {
  const Softmax softmax(candidates);
  std::sort(candidates.begin(), candidates.end(), nearer_to(softmax.best - softmax.mean_depth));
  size_t count = 0;
  double mass = 0;
  while (count < candidates.size() && mass <= p * softmax.mass) mass += softmax.weight(candidates[count++]);
  keep(candidates, count, min_keep);
  sort_by_rank(candidates);
}

void top_p(Candidates& candidates, double p, int32_t min_keep) {
  const Softmax softmax(candidates);
  size_t count = 0;
  double mass = 0;
  while (count < candidates.size() && mass < p * softmax.mass) mass += softmax.weight(candidates[count++]);
  keep(candidates, count, min_keep);
}

void min_p(Candidates& candidates, double p, int32_t min_keep) {
  keep(candidates, count_within(candidates, -std::log(p)), min_keep);
}

void top_a(Candidates& candidates, double a, int32_t min_keep) {
  min_p(candidates, a * Softmax(candidates).probability(candidates.front()), min_keep);
}

void exclude_top_choices(Candidates& candidates, double threshold, int32_t min_keep) {
  const Softmax softmax(candidates);
  const auto obvious = std::count_if(candidates.begin(), candidates.end(), [&](const Candidate& candidate) {
    return softmax.probability(candidate) >= threshold;
  });
  if (obvious < 2 || std::ssize(candidates) - (obvious - 1) < min_keep) return;
  candidates.erase(candidates.begin(), candidates.begin() + (obvious - 1));
}

void smooth(Candidates& candidates, const Settings& settings) {
  const double best = candidates.front().logit;
  for (Candidate& candidate : candidates) candidate.logit = smoothed(settings, candidate.logit, best);
  sort_by_rank(candidates);
}

void temperature(Candidates& candidates, const Settings& settings) {
  const double divisor =
      settings.dynatemp_range > 0
          ? dynamic_temperature(settings, Softmax(candidates).entropy(), std::ssize(candidates))
          : settings.temperature;
  if (divisor <= 0) {
    keep(candidates, 1);
    return;
  }
  for (Candidate& candidate : candidates) candidate.logit /= std::max(divisor, kLeastTemperature);
}

void limit_surprise(Candidates& candidates, double bits) {
  keep(candidates, count_within(candidates, bits * std::numbers::ln2 - Softmax(candidates).log_mass));
}

void adaptive_p(Candidates& candidates, double target, std::span<double> priors) {
  const Softmax softmax(candidates);
  for (Candidate& candidate : candidates) {
    priors[candidate.token] = softmax.probability(candidate);
    candidate.logit = adaptive_logit(priors[candidate.token], target);
  }
  sort_by_rank(candidates);
}

}  // namespace gesso::sampler::reference
