#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "fixtures.h"
#include "harness.h"
#include "sampler/core/logit.h"
#include "sampler/survey.h"
#include "subject.h"

namespace gesso::test {
namespace {

using namespace sampler;
using enum Stage;

constexpr double kSignificance = 1e-6;

int32_t many_draws() { return by_effort(5000, 100'000, 1'000'000); }
int32_t some_draws() { return by_effort(500, 10'000, 200'000); }

// The chance of a chi-square at least this large: the upper incomplete gamma function, which for whole and
// half-whole orders is a finite sum.
double chi_square_tail(double statistic, int32_t freedom) {
  const double half = statistic / 2;
  double tail = freedom % 2 == 1 ? std::erfc(std::sqrt(half)) : 0;
  for (int32_t twice = freedom - 2; twice >= 0; twice -= 2) {
    tail += std::exp(twice / 2.0 * std::log(half) - half - std::lgamma(twice / 2.0 + 1));
  }
  return tail;
}

// Pearson's test. Tokens are pooled from the rarest up, into at most about 200 bins that expect 20 or more.
double p_value(const std::vector<int32_t>& counts, const std::vector<double>& probabilities) {
  const double draws = std::accumulate(counts.begin(), counts.end(), 0.0);
  std::vector<size_t> tokens(counts.size());
  std::iota(tokens.begin(), tokens.end(), 0);
  std::stable_sort(tokens.begin(), tokens.end(),
                   [&](size_t a, size_t b) { return probabilities[a] < probabilities[b]; });
  const double bin_size = std::max(20.0, draws / 200);
  double statistic = 0, expected = 0, observed = 0, remaining = draws;
  int32_t bins = 0;
  for (const size_t token : tokens) {
    expected += draws * probabilities[token];
    remaining -= draws * probabilities[token];
    observed += counts[token];
    if (token != tokens.back() && (expected < bin_size || remaining < bin_size)) continue;
    statistic += std::pow(observed - expected, 2) / expected;
    bins += 1, expected = 0, observed = 0;
  }
  return bins > 1 && statistic > 0 ? chi_square_tail(statistic, bins - 1) : 1;
}

// The fast path reports the reference's support, draws nothing outside it and all of it that is not rare.
bool has_support(const Survey& drawn, const std::vector<double>& probabilities, int32_t draws) {
  for (size_t token = 0; token < probabilities.size(); ++token) {
    if ((drawn.probabilities[token] > 0) != (probabilities[token] > 0)) return false;
    if (drawn.counts[token] > 0 ? probabilities[token] == 0 : probabilities[token] * draws > 30) return false;
  }
  return true;
}

std::vector<double> truth(const Settings& settings, const std::vector<float>& logits,
                          std::span<const int32_t> history = {}) {
  return survey(Sampler(settings, history, Target::kReference), row_of(logits), 0).probabilities;
}

Survey expect_exact(const Settings& settings, const std::vector<float>& logits, int32_t draws,
                    std::span<const int32_t> history = {}) {
  set_context(describe(settings));
  const std::vector<double> probabilities = truth(settings, logits, history);
  Survey drawn = draw_many(settings, logits, draws, history);
  EXPECT(!drawn.draw.capped);
  EXPECT(has_support(drawn, probabilities, draws));
  EXPECT(p_value(drawn.counts, probabilities) > kSignificance);
  return drawn;
}

int64_t support_size(const Survey& drawn) {
  return std::count_if(drawn.probabilities.begin(), drawn.probabilities.end(),
                       [](double p) { return p > 0; });
}

TEST(the_chi_square_tail_matches_its_tables) {
  EXPECT_NEAR(chi_square_tail(3.841, 1), 0.05, 1e-4);
  EXPECT_NEAR(chi_square_tail(11.070, 5), 0.05, 1e-4);
  EXPECT_NEAR(chi_square_tail(149.449, 100), 0.001, 1e-6);
}

TEST(top_k_40_draws_exactly) {
  EXPECT_EQUAL(support_size(expect_exact(settings_with(2001, {kTopK}), normal_logits(2001, 2), many_draws())),
               40);
}

TEST(top_p_095_draws_exactly) {
  expect_exact(settings_with(501, {kTopP}), normal_logits(501, 3), many_draws());
  const Survey wide =
      expect_exact(settings_with(1001, {kTopP}), normal_logits(1001, 1), many_draws() / by_effort(4, 4, 1));
  EXPECT(wide.draw.algorithm == Algorithm::kRejection);
}

TEST(min_p_005_draws_exactly) {
  expect_exact(settings_with(2001, {kMinP}), normal_logits(2001, 2), many_draws());
}

TEST(combinations_draw_exactly) {
  const std::vector<float> logits = normal_logits(3001, 1.7);
  Random random(3);
  const std::vector<int32_t> history = repetitive_history(logits, random);
  for (const std::vector<Stage>& stages : std::vector<std::vector<Stage>>{
           {kTemperature},
           {kTopK, kTopP, kMinP, kTemperature},
           {kTopP, kTemperature},
           {kTemperature, kTopP, kMinP},
           {kPenalties, kLz, kDry, kTopK, kTemperature},
           {kTypical, kTemperature},
           {kTopNSigma, kXtc, kSmoothing},
           {kTopA, kTemperature},
           {kTemperature, kMirostat1},
           {kTemperature, kMirostat2},
           {kMinP, kAdaptiveP},
       }) {
    Settings settings = settings_with(logits.size(), stages);
    settings.repeat_penalty = 1.2, settings.lz_penalty = 0.02, settings.dry_multiplier = 0.8;
    settings.typical_p = 0.8, settings.top_n_sigma = 1.5, settings.top_a = 0.5,
    settings.smoothing_factor = 0.3;
    settings.xtc_probability = 0.5, settings.xtc_threshold = 0.03, settings.adaptive_target = 0.3;
    EXPECT(support_size(expect_exact(settings, logits, some_draws(), history)) > 1);
  }
}

TEST(a_12_way_tie_at_rank_k_goes_to_the_lowest_ids) {
  std::vector<float> logits(1500, -1);
  for (int32_t index = 0; index < 35; ++index) logits[41 * index + 3] = 2 + static_cast<float>(index) / 35;
  for (int32_t index = 0; index < 12; ++index) logits[123 * index + 7] = 1.5;
  const Survey drawn = expect_exact(settings_with(logits.size(), {kTopK}), logits, some_draws());
  for (int32_t index = 0; index < 12; ++index)
    EXPECT_EQUAL(drawn.probabilities[123 * index + 7] > 0, index < 5);
}

TEST(a_tie_at_the_edge_of_a_wide_top_p_goes_to_the_lowest_ids) {
  Settings settings = settings_with(1000, {kTopP});
  settings.top_p = 0.5;
  const Survey drawn = expect_exact(settings, std::vector<float>(1000, 3), some_draws() / 4);
  for (int32_t token = 0; token < 1000; ++token) EXPECT_EQUAL(drawn.probabilities[token] > 0, token < 500);
}

TEST(minus_infinity_is_never_drawn_and_disturbs_nothing) {
  const std::vector<float> finite = normal_logits(700, 1.5);
  std::vector<float> holed(3 * finite.size(), -kInfinity);
  for (size_t token = 0; token < finite.size(); ++token) holed[3 * token + 1] = finite[token];
  for (const Stage stage : {kTemperature, kTopP, kTypical, kTopNSigma}) {
    Settings settings = settings_with(finite.size(), {stage});
    settings.typical_p = 0.9, settings.dynatemp_range = 0.5, settings.top_n_sigma = 2;
    const std::vector<double> without = truth(settings, finite);
    settings.vocabulary_size *= 3;
    const Survey drawn = expect_exact(settings, holed, some_draws() / 2);
    for (size_t token = 0; token < finite.size(); ++token)
      EXPECT_NEAR(drawn.probabilities[3 * token + 1], without[token], 1e-6);
  }
}

TEST(a_220_nat_spread_draws_exactly) {
  std::vector<float> logits(2200);
  for (size_t token = 0; token < logits.size(); ++token)
    logits[token * 7 % 2200] = -0.1F * static_cast<float>(token);
  expect_exact(settings_with(logits.size(), {}), logits, some_draws());
  expect_exact(settings_with(logits.size(), {kTopP}), logits, some_draws());
  // The cut lies where a float's probability is subnormal, and the temperature then brings it into play.
  Settings settings = settings_with(logits.size(), {kMinP, kTemperature});
  settings.min_p = 1e-42, settings.temperature = 40;
  EXPECT_EQUAL(support_size(expect_exact(settings, logits, some_draws())), 968);
}

TEST(a_near_uniform_row_of_152064_draws_exactly) {
  const std::vector<float> logits = normal_logits(152064, 0.05);
  const Survey drawn =
      expect_exact(settings_with(logits.size(), {kTopP}), logits, by_effort(3, 2000, 200'000));
  EXPECT(drawn.draw.algorithm == Algorithm::kRejection);
}

TEST(the_test_fails_a_sampler_that_is_slightly_wrong) {
  const std::vector<float> logits = normal_logits(2001, 2);
  const Settings right = settings_with(logits.size(), {kTopK, kTemperature});
  const std::vector<double> probabilities = truth(right, logits);

  Settings one_too_many = right;
  one_too_many.top_k += 1;
  EXPECT(!has_support(draw_many(one_too_many, logits, many_draws()), probabilities, many_draws()));

  Settings too_warm = right;
  too_warm.temperature *= 1 + by_effort(30, 6, 2) / 100.0;
  const Survey drawn = draw_many(too_warm, logits, many_draws());
  EXPECT(has_support(drawn, probabilities, many_draws()));
  EXPECT(p_value(drawn.counts, probabilities) < kSignificance);
}

TEST(noise_is_independent_within_a_group_and_across_seeds) {
  // If the noise of neighbours were related, the order of three equal tokens would favour some of its six.
  std::vector<int32_t> orders(6);
  for (int32_t seed = 0; seed < many_draws(); ++seed) {
    const Noise noise(seed, 0);
    const double a = noise.gumbel(5), b = noise.gumbel(6), c = noise.gumbel(5 + Noise::kGroupSize);
    orders[2 * ((c > a) + (c > b)) + (a > b)] += 1;
    EXPECT(a <= noise.ceiling(5) && a <= noise.group_ceiling(0) && c <= noise.group_ceiling(1));
  }
  EXPECT(p_value(orders, std::vector<double>(6, 1.0 / 6)) > kSignificance);
}

}  // namespace
}  // namespace gesso::test
