#pragma once

#include <cstdint>
#include <vector>

namespace gesso::sampler {

enum class Stage {
  kBias,
  kPenalties,
  kLz,
  kDry,
  kTopNSigma,
  kTopK,
  kTypical,
  kTopP,
  kMinP,
  kTopA,
  kXtc,
  kSmoothing,
  kTemperature,
  // These three learn from the token that is drawn, so one of them may come last, and nowhere else.
  kMirostat1,
  kMirostat2,
  kAdaptiveP,
};

struct Bias {
  int32_t token;
  double bias;
};

// A breaker is a sequence of tokens.
using Breaker = std::vector<int32_t>;

// docs/reference/sampling.md gives the rules. A number counts only while its stage is listed: which values
// mean "off" is the caller's policy.
struct Settings {
  int32_t vocabulary_size = 0;
  std::vector<Stage> stages;
  uint64_t seed = 0;

  std::vector<Bias> biases;
  double repeat_penalty = 1;
  double frequency_penalty = 0;
  double presence_penalty = 0;
  int32_t repeat_last_n = 64;
  double lz_penalty = 0;
  double dry_multiplier = 0;
  double dry_base = 1.75;
  int32_t dry_allowed_length = 2;
  int32_t dry_penalty_last_n = 64;
  std::vector<Breaker> breakers;

  double top_n_sigma = 1;
  int32_t top_k = 40;
  double typical_p = 1;
  double top_p = 0.95;
  double min_p = 0.05;
  double top_a = 0;
  double xtc_probability = 0;
  double xtc_threshold = 0.1;
  int32_t min_keep = 0;

  double smoothing_factor = 0;
  double smoothing_curve = 1;
  double temperature = 0.8;
  double dynatemp_range = 0;
  double dynatemp_exponent = 1;

  double mirostat_tau = 5;
  double mirostat_eta = 0.1;
  double adaptive_target = 0;
  double adaptive_decay = 0.9;

  int32_t top_logprobs = 0;
  // Whether each draw keeps a Trace.
  bool trace = false;
  // Rejection halves a range of 2^32 bit patterns each round, so only a fault can reach this.
  int32_t round_cap = 32;
};

// Whether a stage changes a few logits, chosen without looking at the others.
inline bool is_sparse(Stage stage) {
  return stage == Stage::kBias || stage == Stage::kPenalties || stage == Stage::kLz || stage == Stage::kDry;
}

inline bool ends_with(const Settings& settings, Stage stage) {
  return !settings.stages.empty() && settings.stages.back() == stage;
}

}  // namespace gesso::sampler
