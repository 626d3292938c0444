#include "sampler/reference/reference_backend.h"

#include <algorithm>
#include <cmath>

#include "sampler/core/formulas.h"
#include "sampler/core/logit.h"
#include "sampler/reference/transforms.h"

namespace gesso::sampler::reference {
namespace {

// Lists the tokens that can be drawn, by rank, and returns how many logits were NaN.
int32_t read(Row row, Candidates& candidates) {
  int32_t nan_count = 0;
  candidates.clear();
  for (int32_t token = 0; token < row.size; ++token) {
    const float logit = logit_at(row, token);
    if (std::isnan(logit)) ++nan_count;
    if (sanitize(logit) != -kInfinity) candidates.push_back({sanitize(logit), token});
  }
  sort_by_rank(candidates);
  return nan_count;
}

void list_top(const Candidates& candidates, const Softmax& softmax, int32_t count, Logprobs& logprobs) {
  logprobs.top.clear();
  for (const Candidate& candidate : std::span(candidates).first(std::min<size_t>(count, candidates.size()))) {
    logprobs.top.push_back({candidate.token, softmax.logprob(candidate.logit)});
  }
}

void apply(const Mask& mask, Candidates& candidates) {
  if (mask.empty()) return;
  std::erase_if(candidates, [&](const Candidate& candidate) {
    return !mask.lists(candidate.token) ||
           std::ranges::find(mask.banned, candidate.token) != mask.banned.end();
  });
}

Candidate gumbel_max(const Candidates& candidates, const Noise& noise) {
  Candidate winner = candidates.front();
  double winning_score = -kInfinity;
  for (const Candidate& candidate : candidates) {
    const double score = candidate.logit - candidates.front().logit + noise.gumbel(candidate.token);
    if (score > winning_score) {
      winner = candidate;
      winning_score = score;
    }
  }
  return winner;
}

}  // namespace

void Scratch::reserve(const Settings& settings) {
  candidates.reserve(settings.vocabulary_size);
  if (ends_with(settings, Stage::kAdaptiveP)) priors.resize(settings.vocabulary_size);
}

void run_stage(Stage stage, const Step& step, Scratch& scratch) {
  const Settings& settings = step.settings;
  Candidates& candidates = scratch.candidates;
  switch (stage) {
    case Stage::kBias:
    case Stage::kPenalties:
    case Stage::kLz:
    case Stage::kDry:
      scratch.patch.build(stage, step);
      return adjust(candidates, scratch.patch);
    case Stage::kTopNSigma:
      return top_n_sigma(candidates, settings.top_n_sigma);
    case Stage::kTopK:
      return top_k(candidates, settings.top_k);
    case Stage::kTypical:
      return typical(candidates, settings.typical_p, settings.min_keep);
    case Stage::kTopP:
      return top_p(candidates, settings.top_p, settings.min_keep);
    case Stage::kMinP:
      return min_p(candidates, settings.min_p, settings.min_keep);
    case Stage::kTopA:
      return top_a(candidates, settings.top_a, settings.min_keep);
    case Stage::kXtc:
      if (step.excludes_top) exclude_top_choices(candidates, settings.xtc_threshold, settings.min_keep);
      return;
    case Stage::kSmoothing:
      return smooth(candidates, settings);
    case Stage::kTemperature:
      return temperature(candidates, settings);
    case Stage::kMirostat1:
      return top_k(candidates, zipf_top_k(candidates, step.surprise_limit, settings.vocabulary_size));
    case Stage::kMirostat2:
      return limit_surprise(candidates, step.surprise_limit);
    case Stage::kAdaptiveP:
      return adaptive_p(candidates, step.adaptive_target, scratch.priors);
  }
}

bool run_stages(const Step& step, Scratch& scratch, Trace& trace) {
  for (const Stage stage : step.settings.stages) {
    if (scratch.candidates.empty()) break;
    run_stage(stage, step, scratch);
    trace.sift(trace.fate_at(stage), scratch.candidates);
  }
  return !scratch.candidates.empty();
}

void describe(const Candidates& candidates, const Candidate& chosen, int32_t top_count, Draw& result) {
  const Softmax softmax(candidates);
  result.token = chosen.token;
  result.entropy = softmax.entropy();
  result.final.logprob = softmax.logprob(chosen.logit);
  list_top(candidates, softmax, top_count, result.final);
  result.trace.weigh([&](int32_t token) {
    return softmax.logprob(std::ranges::find(candidates, token, &Candidate::token)->logit);
  });
}

void ReferenceBackend::draw(const Step& step, Row row, Draw& result) {
  scratch_.reserve(step.settings);
  Candidates& candidates = scratch_.candidates;
  result.token = kNoToken;
  result.algorithm = Algorithm::kFullSort;
  result.capped = false;
  result.nan_count = read(row, candidates);
  if (candidates.empty()) return;

  const Softmax model(candidates);
  list_top(candidates, model, step.top_count, result.model);
  result.trace.open(step, result.model, model.best + model.log_mass, model.entropy());
  apply(step.mask, candidates);
  if (!run_stages(step, scratch_, result.trace)) return;
  describe(candidates, gumbel_max(candidates, step.noise), step.top_count, result);
  result.model.logprob = model.logprob(sanitize(logit_at(row, result.token)));
  if (ends_with(step.settings, Stage::kAdaptiveP)) result.prior = scratch_.priors[result.token];
}

}  // namespace gesso::sampler::reference
