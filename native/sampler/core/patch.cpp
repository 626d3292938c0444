#include "sampler/core/patch.h"

#include <algorithm>
#include <cmath>

#include "sampler/core/logit.h"
#include "sampler/core/repeats.h"

namespace gesso::sampler {
namespace {

constexpr int32_t kLzWindow = 256;

// A negative length is the whole history.
std::span<const int32_t> last(std::span<const int32_t> history, int32_t length) {
  return length < 0 ? history : history.last(std::min<size_t>(history.size(), length));
}

}  // namespace

float Adjustment::applied_to(double logit) const {
  if (shift == -kInfinity) return -kInfinity;
  return saturate((logit > 0 ? logit / factor : logit * factor) + shift);
}

void Patch::build(Stage stage, const Step& step) {
  const Settings& settings = step.settings;
  clear(settings.vocabulary_size);
  if (stage == Stage::kBias) add_biases(settings);
  if (stage == Stage::kPenalties) add_penalties(settings, last(step.history, settings.repeat_last_n));
  if (stage == Stage::kLz) add_lz(settings, last(step.history, kLzWindow));
  if (stage == Stage::kDry) add_dry(settings, last(step.history, settings.dry_penalty_last_n));
}

void Patch::build_bans(const Step& step) {
  clear(step.settings.vocabulary_size);
  for (const int32_t token : step.mask.banned) entry(token).shift = -kInfinity;
}

const Adjustment* Patch::find(int32_t token) const {
  return slots_[token] == kAbsent ? nullptr : &adjustments_[slots_[token]];
}

void Patch::clear(int32_t vocabulary_size) {
  for (const Adjustment& adjustment : adjustments_) slots_[adjustment.token] = kAbsent;
  adjustments_.clear();
  adjustments_.reserve(vocabulary_size);
  slots_.resize(vocabulary_size, kAbsent);
}

Adjustment& Patch::entry(int32_t token) {
  if (slots_[token] == kAbsent) {
    slots_[token] = static_cast<int32_t>(adjustments_.size());
    adjustments_.push_back({.token = token});
  }
  return adjustments_[slots_[token]];
}

void Patch::add_biases(const Settings& settings) {
  for (const Bias& bias : settings.biases) entry(bias.token).shift += bias.bias;
}

void Patch::add_penalties(const Settings& settings, std::span<const int32_t> window) {
  for (const int32_t token : window) entry(token).shift -= settings.frequency_penalty;
  for (Adjustment& adjustment : adjustments_) {
    adjustment.factor = settings.repeat_penalty;
    adjustment.shift -= settings.presence_penalty;
  }
}

void Patch::add_lz(const Settings& settings, std::span<const int32_t> window) {
  match_suffix(window, matches_);
  for (size_t back = 1; back < window.size(); ++back) {
    // A match of 2 tokens completes a 3-gram, of 3 a 4-gram too, of 4 a 5-gram too; they weigh 1, 2 and 3.
    const int32_t grams = std::min(matches_[back], 4) - 1;
    if (grams < 1) continue;
    const int32_t weight = grams * (grams + 1) / 2;
    entry(window[window.size() - back]).shift -= settings.lz_penalty * weight;
  }
}

void Patch::add_dry(const Settings& settings, std::span<const int32_t> window) {
  const int32_t limit = tokens_since_breaker(window, settings.breakers);
  match_suffix(window, matches_);
  // The power of the base that a float can still hold.
  const double most_exponent = std::floor(std::log(kLargest) / std::max(std::log(settings.dry_base), 1e-9));
  for (size_t back = 1; back < window.size(); ++back) {
    const int32_t excess = std::min(matches_[back], limit) - settings.dry_allowed_length;
    const int32_t token = window[window.size() - back];
    if (excess < 0 || is_breaker(token, settings.breakers)) continue;
    const double penalty =
        settings.dry_multiplier * std::pow(settings.dry_base, std::min<double>(excess, most_exponent));
    Adjustment& adjustment = entry(token);
    adjustment.shift = std::min(adjustment.shift, -penalty);
  }
}

}  // namespace gesso::sampler
