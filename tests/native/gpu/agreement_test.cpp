#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "../sampler/harness.h"
#include "../sampler/same_trace.h"
#include "rig.h"
#include "sampler/core/logit.h"
#include "sampler/host.h"
#include "sampler/sampler.h"

namespace gesso::test {
namespace {

using namespace sampler;

// As for the CPU's fast paths: a token within rounding of a cut may fall on either side.
constexpr double kMargin = 2e-3;

void expect_same(const Logprobs& actual, const Logprobs& expected) {
  const auto floored = [](double logprob) { return std::max(logprob, -500.0); };
  EXPECT_NEAR(actual.logprob, expected.logprob, kMargin);
  EXPECT_EQUAL(actual.top.size(), expected.top.size());
  for (size_t rank = 0; rank < actual.top.size(); ++rank) {
    EXPECT_EQUAL(actual.top[rank].token, expected.top[rank].token);
    EXPECT_NEAR(floored(actual.top[rank].logprob), floored(expected.top[rank].logprob), kMargin);
  }
}

void expect_same(const Draw& draw, const Draw& expected, const Settings& settings) {
  EXPECT_EQUAL(draw.token, expected.token);
  EXPECT_EQUAL(draw.nan_count, expected.nan_count);
  EXPECT(!draw.capped);
  if (draw.token == kNoToken) return;
  EXPECT_NEAR(draw.entropy, expected.entropy, kMargin);
  EXPECT_NEAR(draw.prior, expected.prior, 1e-9);
  expect_same(draw.final, expected.final);
  expect_same_trace(draw, expected, true);
  if (settings.top_logprobs > 0) expect_same(draw.model, expected.model);
}

struct Tally {
  std::map<Algorithm, int32_t> algorithms;
  int32_t drawn = 0;
  int32_t declined = 0;
  // Of the rows that were drawn, those with no token left.
  int32_t empty = 0;
};

// Requests that step together, in one call each step.
class Batch {
 public:
  void add(std::vector<float> logits, const Settings& settings, Random& random, StoredMask mask = {}) {
    masks_.push_back(std::move(mask));
    samplers_.emplace_back(settings, repetitive_history(logits, random), Target::kPortable);
    logits_.push_back(std::move(logits));
  }

  void expect_agreement(Rig& rig, const gpu::Tuning& tuning, int32_t seed, int32_t step_count, Tally& tally) {
    gpu::GpuSampler gpu(rig.device(), tuning);
    const std::span<const Row> rows = rig.stage(logits_);
    std::vector<Draw> draws(rows.size());
    for (int32_t step = 0; step < step_count; ++step) {
      std::vector<Step> steps;
      std::vector<gpu::Job> jobs;
      steps.reserve(rows.size());
      jobs.reserve(rows.size());
      for (size_t row = 0; row < rows.size(); ++row) {
        jobs.push_back({&steps.emplace_back(samplers_[row].next_step()), rows[row], &draws[row]});
        steps.back().mask = masks_[row].mask();
      }
      const int64_t waits = rig.device().waits();
      gpu.draw(jobs);
      EXPECT(rig.device().waits() - waits <= 1);
      for (size_t row = 0; row < rows.size(); ++row) {
        set_context(
            text("seed ", seed, ", step ", step, ", row ", row, ", ", describe(samplers_[row].settings())));
        check(row, jobs[row], tally);
      }
    }
  }

 private:
  void check(size_t row, const gpu::Job& job, Tally& tally) {
    Draw expected;
    backend_for(Target::kReference).draw(*job.step, row_of(logits_[row]), expected);
    if (job.decline == gpu::Decline::kNone) {
      expect_same(*job.result, expected, job.step->settings);
      tally.algorithms[job.result->algorithm] += 1;
      tally.empty += expected.token == kNoToken ? 1 : 0;
    }
    (job.decline == gpu::Decline::kNone ? tally.drawn : tally.declined) += 1;
    if (expected.token != kNoToken) samplers_[row].advance(expected);
  }

  std::vector<std::vector<float>> logits_;
  std::vector<StoredMask> masks_;
  std::vector<Sampler> samplers_;
};

// Holds random batches to the reference. `add_row` gets the seed, how many rows are left, and a vocabulary
// size.
template <typename AddRow>
Tally expect_mixed_batches_agree(AddRow add_row) {
  Rig rig;
  Tally tally;
  for (int32_t seed = 0; seed < by_effort(60, 400, 1500); ++seed) {
    Random random(seed);
    Batch batch;
    for (int32_t rows = 1 + random.below(8); rows > 0; --rows) {
      const int32_t size = 1 + random.below(random.one_of({6, 300, 3000, 6000}));
      add_row(batch, random, seed, rows, size);
    }
    batch.expect_agreement(rig, any_tuning(random), seed, 2, tally);
  }
  set_context(text(tally.drawn, " drawn and ", tally.declined, " declined"));
  EXPECT_EQUAL(tally.algorithms.size(), 4U);
  EXPECT(tally.drawn > 4 * tally.declined);
  return tally;
}

TEST(mixed_batches_draw_the_references_tokens) {
  expect_mixed_batches_agree([](Batch& batch, Random& random, int32_t seed, int32_t rows, int32_t size) {
    Settings settings = any_settings(size, random);
    settings.trace = (seed + rows) % 3 == 0;
    batch.add(make_logits(any_shape(random), size, random), settings, random);
  });
}

TEST(masked_rows_beside_others_draw_the_references_tokens) {
  const auto add_row = [](Batch& batch, Random& random, int32_t seed, int32_t rows, int32_t size) {
    // Few chains made at random end in a wide draw, as most of the common ones do.
    const std::vector<NamedSettings> common = common_settings(size);
    Settings settings =
        random.chance(0.6) ? any_settings(size, random) : common[(seed + rows) % common.size()].settings;
    settings.seed = seed;
    settings.trace = random.chance(0.3);
    const std::vector<float> logits = make_logits(any_shape(random), size, random);
    batch.add(logits, settings, random, random.chance(0.8) ? any_mask(logits, random) : StoredMask{});
  };
  const Tally tally = expect_mixed_batches_agree(add_row);
  EXPECT(tally.empty > 0);
}

TEST(common_settings_are_never_declined_at_real_vocabulary_sizes) {
  Rig rig;
  Tally tally;
  for (int32_t seed = 0; seed < by_effort(1, 4, 16); ++seed) {
    Random random(seed);
    const int32_t size = std::array{32001, 50257, 151936, 262144}[seed % 4];
    Batch batch;
    for (NamedSettings& named : common_settings(size)) {
      named.settings.seed = random.below(1 << 30);
      const std::vector<float> logits = make_logits(any_shape(random), size, random);
      batch.add(logits, named.settings, random);
      batch.add(logits, named.settings, random, any_mask(logits, random));
    }
    batch.expect_agreement(rig, {}, seed, 1, tally);
  }
  EXPECT_EQUAL(tally.declined, 0);
}

TEST(extreme_rows_are_drawn_as_the_reference_does_or_declined) {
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
  Rig rig;
  Tally tally;
  for (int32_t seed = 0; seed < by_effort(10, 80, 400); ++seed) {
    Random random(seed);
    Batch batch;
    for (const std::vector<float>& palette : palettes) {
      std::vector<float> logits(1 + random.below(1500));
      for (float& logit : logits) logit = palette[random.below(static_cast<int32_t>(palette.size()))];
      Settings settings = any_settings(static_cast<int32_t>(logits.size()), random);
      // Subnormal logits have equal probabilities even as doubles, so to typical sampling they all tie.
      if (std::fpclassify(palette.front()) == FP_SUBNORMAL) std::erase(settings.stages, Stage::kTypical);
      batch.add(logits, settings, random, seed % 2 == 0 ? StoredMask{} : any_mask(logits, random));
    }
    batch.expect_agreement(rig, any_tuning(random), seed, 2, tally);
  }
  set_context(text(tally.drawn, " drawn and ", tally.declined, " declined"));
  EXPECT(tally.drawn > 2 * tally.declined);
}

}  // namespace
}  // namespace gesso::test
