#include "sampler/cpu/support.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "sampler/core/formulas.h"
#include "sampler/cpu/float_order.h"
#include "sampler/cpu/gumbel_max.h"

namespace gesso::sampler::cpu {
namespace {

// Dual-pivot rejection: draws from a top-p support without knowing where it ends.
//
// Each round draws, at `temperature`, from everything inside the bracket's outer level, and one sweep
// tests both that token and the bracket's midpoint. The noise is the same each round, so the first token
// to pass is the very one that a draw from the support would give. A token that ties with the last one
// kept passes here, and the caller settles it by id. Returns nothing after `round_cap` rounds.
std::optional<int32_t> draw_by_rejection(BlockedRow& row, Bracket& bracket, const Noise& noise,
                                         double temperature, int32_t round_cap) {
  for (int32_t round = 0; round < round_cap; ++round) {
    const int32_t token = gumbel_max(row, noise, bracket.outer(), temperature);
    // The token passes if the tokens strictly above it fall short, which the bracket may know already.
    const float above = next_above(row.at(token));
    if (above < bracket.inner()) bracket.bisect_with(above);
    if (above >= bracket.inner()) return token;
  }
  return std::nullopt;
}

}  // namespace

bool Support::run_stage(size_t index) {
  const Stage stage = settings_.stages[index];
  if (is_short_) {
    reference::run_stage(stage, step_, scratch_);
    return !list_.empty();
  }
  run_wide(stage, index);
  return stage != Stage::kBias || row_.best() != -kInfinity;
}

void Support::sift(Stage stage, Trace& trace) const {
  if (is_short_) return trace.sift(trace.fate_at(stage), list_);
  trace.sift(trace.fate_at(stage), [&](int32_t token) { return row_.at(token) != -kInfinity; });
}

void Support::run_wide(Stage stage, size_t index) {
  const bool only_the_best_matters = step_.route == Algorithm::kArgmax;
  if (only_the_best_matters && !is_sparse(stage)) return keep_top(1);
  switch (stage) {
    case Stage::kBias:
    case Stage::kPenalties:
    case Stage::kLz:
    case Stage::kDry:
      return adjust(stage);
    case Stage::kTopNSigma:
      return keep_within(settings_.top_n_sigma * row_.deviation(), 1);
    case Stage::kTopK:
      return keep_top(settings_.top_k);
    case Stage::kTypical: {
      Bracket bracket = Bracket::for_typical(row_, settings_.typical_p, settings_.min_keep);
      return cut(bracket);
    }
    case Stage::kTopP:
      return top_p(index);
    case Stage::kMinP:
      return keep_within(-std::log(settings_.min_p), settings_.min_keep);
    case Stage::kTopA:
      return keep_within(row_.weigh().log_mass - std::log(settings_.top_a), settings_.min_keep);
    case Stage::kXtc:
      return exclude_top_choices();
    case Stage::kSmoothing:
      return smooth();
    case Stage::kTemperature:
      return temperature();
    case Stage::kMirostat1:
      return mirostat_1();
    case Stage::kMirostat2:
      return keep_within(step_.surprise_limit * std::numbers::ln2 - row_.weigh().log_mass, 1);
    case Stage::kAdaptiveP:
      return adaptive_p();
  }
}

void Support::shorten() {
  sort_by_rank(list_);
  is_short_ = true;
}

void Support::adjust(Stage stage) {
  if (row_.temperature() != 1) rewrite([](int32_t /*token*/, double logit) { return saturate(logit); });
  scratch_.patch.build(stage, step_);
  for (const Adjustment& adjustment : scratch_.patch.adjustments()) {
    const float value = row_.at(adjustment.token);
    if (value != -kInfinity) row_.set(adjustment.token, adjustment.applied_to(value));
  }
}

void Support::keep_top(int32_t k) {
  if (k == 1) {
    list_.assign(1, row_.argmax());
    return shorten();
  }
  if (k > kShortList && k >= row_.size()) return;
  row_.select(k, list_);
  if (list_.size() <= kShortList) return shorten();

  const int32_t last = std::max_element(list_.begin(), list_.end(), kRanksBefore)->token;
  const float floor = row_.at(last);
  row_.clip({floor, kInfinity});
  list_.clear();
  row_.gather({floor, floor}, row_.size(), list_);
  for (const Candidate& tied : list_) {
    if (tied.token > last) row_.set(tied.token, -kInfinity);
  }
}

void Support::keep_within(double depth, int32_t min_keep) {
  if (depth < 0) return keep_top(std::max(min_keep, 1));
  const Interval interval{row_.floor_at(depth), kInfinity};
  list_.clear();
  const bool listed = row_.gather(interval, std::max(kShortList, min_keep), list_);
  if (listed && std::ssize(list_) <= min_keep) return keep_top(min_keep);
  if (listed) return shorten();
  row_.clip(interval);
}

void Support::top_p(size_t index) {
  const std::span<const Stage> later = std::span(settings_.stages).subspan(index + 1);
  // A min-p that comes next would drop these tokens anyway, so the search need not look among them,
  // unless a trace has to tell which of the two dropped them.
  const bool min_p_follows =
      !later.empty() && later.front() == Stage::kMinP && settings_.min_keep <= 1 && !settings_.trace;
  const float floor = min_p_follows ? row_.floor_at(-std::log(settings_.min_p)) : -kLargest;
  Bracket bracket = Bracket::for_top_p(row_, settings_.top_p, settings_.min_keep, floor);

  if (step_.route == Algorithm::kRejection && !bracket.is_short()) {
    const bool temperature_follows = ends_with(settings_, Stage::kTemperature);
    const double temperature =
        temperature_follows ? std::max(settings_.temperature, kLeastTemperature) : row_.temperature();
    const std::optional<int32_t> token =
        draw_by_rejection(row_, bracket, step_.noise, temperature, settings_.round_cap);
    is_capped_ = !token;
    accepted_ = token ? *token : row_.argmax().token;
  }
  // Even with a token in hand, the entropy needs the exact support.
  cut(bracket);
}

void Support::cut(Bracket& bracket) {
  if (bracket.cut(list_)) shorten();
}

void Support::exclude_top_choices() {
  if (!step_.excludes_top) return;
  const double depth = -std::log(settings_.xtc_threshold * row_.weigh().mass);
  if (depth < 0) return;
  list_.clear();
  row_.gather({row_.floor_at(depth), kInfinity}, row_.size(), list_);
  if (settings_.min_keep > 1 && row_.count() - (std::ssize(list_) - 1) < settings_.min_keep) return;
  const int32_t spared = std::max_element(list_.begin(), list_.end(), kRanksBefore)->token;
  for (const Candidate& obvious : list_) {
    if (obvious.token != spared) row_.set(obvious.token, -kInfinity);
  }
}

void Support::smooth() {
  const double best = row_.best() / row_.temperature();
  rewrite([&](int32_t /*token*/, double logit) { return smoothed(settings_, logit, best); });
}

void Support::temperature() {
  const double divisor = settings_.dynatemp_range > 0
                             ? dynamic_temperature(settings_, row_.weigh().entropy(), row_.count())
                             : settings_.temperature;
  if (divisor <= 0) return keep_top(1);
  row_.divide(std::max(divisor, kLeastTemperature));
}

void Support::mirostat_1() {
  row_.select(kZipfSample, list_);
  sort_by_rank(list_);
  keep_top(zipf_top_k(list_, step_.surprise_limit, settings_.vocabulary_size));
}

void Support::adaptive_p() {
  const double best = row_.best() / row_.temperature();
  const double mass = row_.weigh().mass;
  rewrite([&](int32_t token, double logit) {
    scratch_.priors[token] = std::exp(logit - best) / mass;
    return adaptive_logit(scratch_.priors[token], step_.adaptive_target);
  });
}

void Support::draw(Draw& result) {
  if (is_short_) {
    draw_short(result);
  } else {
    draw_wide(result);
  }
  result.algorithm = algorithm();
  result.capped = is_capped_;
  if (ends_with(settings_, Stage::kAdaptiveP)) result.prior = scratch_.priors[result.token];
}

// Here and in draw_wide(), a token that rejection accepted is gone if it lost a tie at the very edge,
// or if the step is traced, which leaves min-p to its own stage.
void Support::draw_short(Draw& result) {
  const auto accepted = std::find_if(
      list_.begin(), list_.end(), [&](const Candidate& candidate) { return candidate.token == accepted_; });
  const Candidate chosen = accepted != list_.end() ? *accepted : gumbel_max(list_, step_.noise);
  reference::describe(list_, chosen, step_.top_count, result);
}

void Support::draw_wide(Draw& result) {
  const bool has_token = accepted_ != kNoToken && row_.at(accepted_) != -kInfinity;
  result.token = has_token ? accepted_ : gumbel_max(row_, step_.noise, -kLargest, row_.temperature());
  const Totals totals = row_.weigh();
  result.entropy = totals.entropy();
  const auto logprob_of = [&, best = row_.best()](int32_t token) {
    return (double{row_.at(token)} - best) / row_.temperature() - totals.log_mass;
  };
  result.final.logprob = logprob_of(result.token);
  result.trace.weigh(logprob_of);
  list_top(row_, totals, step_.top_count, list_, result.final);
}

Algorithm Support::algorithm() const {
  if (step_.route == Algorithm::kArgmax) return Algorithm::kArgmax;
  if (is_rewritten_) return Algorithm::kDense;
  if (accepted_ != kNoToken) return Algorithm::kRejection;
  return is_short_ ? Algorithm::kSelectFirst : Algorithm::kGumbelMax;
}

void list_top(BlockedRow& row, const Totals& totals, int32_t count, Candidates& scratch, Logprobs& logprobs) {
  logprobs.top.clear();
  if (count == 0) return;
  row.select(count, scratch);
  sort_by_rank(scratch);
  for (const Candidate& candidate : scratch) {
    logprobs.top.push_back({candidate.token, candidate.logit - scratch.front().logit - totals.log_mass});
  }
}

}  // namespace gesso::sampler::cpu
