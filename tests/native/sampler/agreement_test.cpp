#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "fixtures.h"
#include "harness.h"
#include "same_trace.h"
#include "sampler/core/logit.h"
#include "sampler/cpu/instruction_sets.h"
#include "sampler/sampler.h"

namespace gesso::test {
namespace {

using namespace sampler;

// Vector sums are single precision, so a token that lies within rounding of a cut may fall on either side.
// That never shows in the draw, whose odds are as small, but it moves the entropy by that token's share.
constexpr double kMargin = 2e-3;

void expect_same(const Logprobs& actual, const Logprobs& expected) {
  // A dynamic temperature near 0 magnifies rounding without limit, but only in chances too small to draw.
  const auto floored = [](double logprob) { return std::max(logprob, -500.0); };
  EXPECT_NEAR(actual.logprob, expected.logprob, kMargin);
  EXPECT_EQUAL(actual.top.size(), expected.top.size());
  for (size_t rank = 0; rank < actual.top.size(); ++rank) {
    EXPECT_NEAR(floored(actual.top[rank].logprob), floored(expected.top[rank].logprob), kMargin);
  }
}

// Steps the reference and every fast path together, and counts the algorithms that ran.
void expect_agreement(const Settings& settings, const std::vector<int32_t>& history, Row row,
                      std::map<Algorithm, int32_t>& algorithms) {
  Sampler reference(settings, history, Target::kReference);
  std::vector<Sampler> samplers;
  for (const Target target : fast_targets()) samplers.emplace_back(settings, history, target);
  for (int32_t step = 0; step < 3; ++step) {
    const Draw& expected = reference.sample(row);
    for (Sampler& sampler : samplers) {
      const Draw& draw = sampler.sample(row);
      EXPECT_EQUAL(draw.token, expected.token);
      EXPECT_EQUAL(draw.nan_count, expected.nan_count);
      EXPECT(!draw.capped);
      if (draw.token == kNoToken) continue;
      algorithms[draw.algorithm] += 1;
      EXPECT_NEAR(draw.entropy, expected.entropy, kMargin);
      expect_same(draw.final, expected.final);
      expect_same_trace(draw, expected, false);
      if (settings.top_logprobs == 0) continue;
      expect_same(draw.model, expected.model);
      EXPECT(std::equal(draw.model.top.begin(), draw.model.top.end(), expected.model.top.begin(),
                        [](const auto& left, const auto& right) { return left.token == right.token; }));
    }
  }
}

TEST(fast_paths_draw_the_references_token) {
  std::map<Algorithm, int32_t> algorithms;
  for (int32_t seed = 0; seed < by_effort(250, 3000, 30000); ++seed) {
    Random random(seed);
    const int32_t size = 1 + random.below(random.one_of({6, 300, 3000, 6000}));
    const Shape shape = any_shape(random);
    const std::vector<float> logits = make_logits(shape, size, random);
    const Format format = random.one_of({Format::kF32, Format::kF32, Format::kF16, Format::kBF16});
    const StoredRow stored(logits, format, random.below(16));
    Settings settings = any_settings(size, random);
    settings.trace = seed % 3 == 0;
    set_context(text("seed ", seed, ", shape ", static_cast<int>(shape), ", ", describe(settings)));
    expect_agreement(settings, repetitive_history(logits, random), stored.row(), algorithms);
  }
  set_context("every algorithm but the reference's own must have run");
  EXPECT_EQUAL(algorithms.size(), 5U);
}

TEST(fast_paths_agree_on_real_vocabulary_sizes) {
  std::map<Algorithm, int32_t> algorithms;
  for (int32_t seed = 0; seed < by_effort(1, 12, 150); ++seed) {
    Random random(seed);
    const int32_t size =
        random.one_of({32000, 50257, by_effort(32001, 151936, 151936), by_effort(32002, 65536, 262144)});
    const std::vector<float> logits = make_logits(any_shape(random), size, random);
    const Settings settings = any_settings(size, random);
    set_context(text("seed ", seed, ", ", describe(settings)));
    expect_agreement(settings, repetitive_history(logits, random), row_of(logits), algorithms);
  }
}

TEST(fast_paths_agree_on_extreme_rows) {
  const std::vector<std::vector<float>> palettes{
      {0},
      {0.0F, -0.0F},
      {0, -kInfinity, -kInfinity},
      {kInfinity, 1, -kInfinity},
      {kLargest, -kLargest, 0},
      {-kLargest},
      {-1e30F, 2, 1},
      {0x1p-149F, 0x1p-148F, -0x1p-149F},
      {500, 500.0625F, 497},
      {std::nanf(""), -kInfinity},
  };
  std::map<Algorithm, int32_t> algorithms;
  for (int32_t seed = 0; seed < by_effort(100, 1000, 10000); ++seed) {
    Random random(seed);
    const std::vector<float>& palette = palettes[seed % palettes.size()];
    std::vector<float> logits(1 + random.below(1500));
    for (float& logit : logits) logit = palette[random.below(static_cast<int32_t>(palette.size()))];
    Settings settings = any_settings(static_cast<int32_t>(logits.size()), random);
    // Subnormal logits have equal probabilities even as doubles, so to typical sampling they all tie.
    if (std::fpclassify(palette.front()) == FP_SUBNORMAL) std::erase(settings.stages, Stage::kTypical);
    set_context(text("seed ", seed, ", palette ", seed % palettes.size(), ", ", describe(settings)));
    expect_agreement(settings, repetitive_history(logits, random), row_of(logits), algorithms);
  }
}

TEST(asking_for_logprobs_does_not_change_the_token) {
  for (int32_t seed = 0; seed < by_effort(30, 300, 3000); ++seed) {
    Random random(seed);
    const std::vector<float> logits = make_logits(any_shape(random), 2500, random);
    Settings settings = any_settings(2500, random);
    set_context(text("seed ", seed));
    settings.top_logprobs = 0;
    Sampler plain(settings, {}, cpu::supported_targets().back());
    settings.top_logprobs = 20;
    Sampler asking(settings, {}, cpu::supported_targets().back());
    EXPECT_EQUAL(asking.sample(row_of(logits)).token, plain.sample(row_of(logits)).token);
  }
}

}  // namespace
}  // namespace gesso::test
