#include <algorithm>
#include <stdexcept>
#include <vector>

#include "fixtures.h"
#include "harness.h"
#include "sampler/core/logit.h"
#include "sampler/sampler.h"

namespace gesso::test {
namespace {

using namespace sampler;

TEST(a_mask_draws_as_if_its_tokens_had_no_chance) {
  for (int32_t seed = 0; seed < by_effort(30, 200, 2000); ++seed) {
    Random random(seed);
    const int32_t size = 1 + random.below(1500);
    const std::vector<float> logits = make_logits(any_shape(random), size, random);
    const Settings settings = any_settings(size, random);
    set_context(describe(settings));

    const StoredMask stored = any_mask(logits, random);
    const Mask mask = stored.mask();
    std::vector<float> masked = logits;
    for (int32_t token = 0; token < size; ++token) {
      if (!mask.lists(token) || std::ranges::count(mask.banned, token) > 0) masked[token] = -kInfinity;
    }

    const Draw expected = Sampler(settings, {}, Target::kReference).sample(row_of(masked));
    for (const Target target : all_targets()) {
      const Sampler sampler(settings, {}, target);
      Step step = sampler.next_step();
      step.mask = mask;
      Draw draw;
      sampler.draw(step, row_of(logits), draw);
      EXPECT_EQUAL(draw.token, expected.token);
      if (draw.token != kNoToken) EXPECT_NEAR(draw.entropy, expected.entropy, 2e-3);
    }
  }
}

TEST(a_mask_must_fit_the_vocabulary) {
  const std::vector<float> logits(33);
  const Sampler sampler(settings_with(logits.size(), {}), {}, Target::kReference);
  const std::vector<int32_t> beyond{33};
  const std::vector<uint32_t> one_word{1};
  for (const Mask mask : {Mask{.banned = beyond}, Mask{.allowed = one_word}}) {
    Step step = sampler.next_step();
    step.mask = mask;
    Draw draw;
    EXPECT(throws<std::invalid_argument>([&] { sampler.draw(step, row_of(logits), draw); }));
  }
}

TEST(a_rewound_sampler_goes_on_as_if_it_had_stopped_there) {
  for (int32_t seed = 0; seed < by_effort(20, 100, 1000); ++seed) {
    Random random(seed);
    const std::vector<float> logits = make_logits(Shape::kFlat, 200, random);
    const Settings settings = any_settings(200, random);
    set_context(describe(settings));
    Sampler sampler(settings, repetitive_history(logits, random), Target::kReference);
    sampler.push(5);
    sampler.sample(row_of(logits));
    Sampler stopped = sampler;
    for (int32_t step = 0; step < 4; ++step) sampler.sample(row_of(logits));
    sampler.rewind(stopped.length());
    for (int32_t step = 0; step < 3; ++step) {
      EXPECT_EQUAL(sampler.sample(row_of(logits)).token, stopped.sample(row_of(logits)).token);
      EXPECT_EQUAL(sampler.next_step().surprise_limit, stopped.next_step().surprise_limit);
      EXPECT_EQUAL(sampler.gauges().mean, stopped.gauges().mean);
    }
    EXPECT(throws<std::invalid_argument>([&] { sampler.rewind(sampler.length() + 1); }));
  }
}

}  // namespace
}  // namespace gesso::test
