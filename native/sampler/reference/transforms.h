#pragma once

#include <cstdint>
#include <span>

#include "sampler/core/backend.h"
#include "sampler/core/candidate.h"
#include "sampler/core/patch.h"

// Each stage as its definition reads. Candidates are sorted by rank and not empty, before and after; only
// a ban can empty them.
namespace gesso::sampler::reference {

// The softmax of some candidates. A weight is exp(logit - best).
struct Softmax {
  explicit Softmax(const Candidates& candidates);

  [[nodiscard]] double weight(const Candidate& candidate) const;
  [[nodiscard]] double probability(const Candidate& candidate) const { return weight(candidate) / mass; }
  [[nodiscard]] double logprob(double logit) const { return logit - best - log_mass; }
  [[nodiscard]] double entropy() const { return log_mass + mean_depth; }

  double best;
  double mass = 0;
  double log_mass = 0;
  // The expected distance of a logit below the best.
  double mean_depth = 0;
};

void adjust(Candidates& candidates, const Patch& patch);
void top_n_sigma(Candidates& candidates, double deviations);
void top_k(Candidates& candidates, int32_t k);
void typical(Candidates& candidates, double p, int32_t min_keep);
void top_p(Candidates& candidates, double p, int32_t min_keep);
void min_p(Candidates& candidates, double p, int32_t min_keep);
void top_a(Candidates& candidates, double a, int32_t min_keep);
void exclude_top_choices(Candidates& candidates, double threshold, int32_t min_keep);
void smooth(Candidates& candidates, const Settings& settings);
void temperature(Candidates& candidates, const Settings& settings);
void limit_surprise(Candidates& candidates, double bits);
// Records each candidate's probability in `priors`, by token, before reshaping them.
void adaptive_p(Candidates& candidates, double target, std::span<double> priors);

}  // namespace gesso::sampler::reference
