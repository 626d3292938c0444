#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sampler/core/candidate.h"
#include "sampler/core/logit.h"
#include "sampler/core/settings.h"

// The arithmetic that does not depend on how the candidates are stored, for every back end to share.
namespace gesso::sampler {

// Below this a temperature's reciprocal would overflow a float, and it already separates any two logits.
inline constexpr double kLeastTemperature = 1e-30;

// How many of the likeliest tokens mirostat 1 fits its Zipf law to.
inline constexpr int32_t kZipfSample = 100;

// `entropy` is of a distribution over `count` tokens. Never 0, so that no token's fate hangs on whether an
// entropy underflows.
inline double dynamic_temperature(const Settings& settings, double entropy, int64_t count) {
  if (count < 2) return 1;
  const double low = std::max(0.0, settings.temperature - settings.dynatemp_range);
  const double high = settings.temperature + settings.dynatemp_range;
  const double unsureness = entropy / std::log(static_cast<double>(count));
  return std::max(low + (high - low) * std::pow(unsureness, settings.dynatemp_exponent), kLeastTemperature);
}

// A blend of a square and a cube of the distance below the best logit.
inline float smoothed(const Settings& settings, double logit, double best) {
  const double depth = best - logit;
  const double square = (3 - settings.smoothing_curve) / 2;
  const double cube = (settings.smoothing_curve - 1) / 2;
  return saturate(best - settings.smoothing_factor * depth * depth * (square + cube * depth));
}

// Peaks at the target, falling as a square near it and as a line far from it.
inline float adaptive_logit(double probability, double target) {
  const double distance = std::abs(probability - target) / 0.3;
  return saturate(5 - 10 * distance * distance / (1 + distance));
}

// Mirostat 1: fits Zipf's exponent to the first of the `ranked` tokens by least squares, and returns the k
// at which top-k would have the wanted surprise.
inline int32_t zipf_top_k(const Candidates& ranked, double surprise_limit, int32_t vocabulary_size) {
  double covariance = 0;
  double variance = 0;
  for (size_t rank = 1; rank < std::min<size_t>(ranked.size(), kZipfSample); ++rank) {
    const double log_rank_step = std::log1p(1 / static_cast<double>(rank));
    covariance += log_rank_step * (ranked[rank - 1].logit - ranked[rank].logit);
    variance += log_rank_step * log_rank_step;
  }
  if (variance == 0) return 1;
  const double exponent = covariance / variance;
  const double excess = exponent - 1;
  const double k =
      std::pow(excess * std::exp2(surprise_limit) / (1 - std::pow(vocabulary_size, -excess)), 1 / exponent);
  return k >= 1 ? static_cast<int32_t>(std::min<double>(k, vocabulary_size)) : 1;
}

// Typical sampling's order. A token's surprise differs from the entropy by exactly as much as its logit
// differs from the mean logit under the softmax.
inline auto nearer_to(double mean) {
  return [mean](const Candidate& left, const Candidate& right) {
    const double left_distance = std::abs(left.logit - mean);
    const double right_distance = std::abs(right.logit - mean);
    return left_distance == right_distance ? kRanksBefore(left, right) : left_distance < right_distance;
  };
}

}  // namespace gesso::sampler
