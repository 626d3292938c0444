#include <cmath>
#include <future>
#include <stdexcept>
#include <vector>

#include "fixtures.h"
#include "harness.h"
#include "sampler/core/logit.h"
#include "sampler/cpu/instruction_sets.h"
#include "sampler/sampler.h"

namespace gesso::test {
namespace {

using namespace sampler;
using enum Stage;

std::vector<int32_t> next_tokens(Sampler& sampler, const std::vector<float>& logits, int32_t count) {
  std::vector<int32_t> tokens(count);
  for (int32_t& token : tokens) token = sampler.sample(row_of(logits)).token;
  return tokens;
}

// Users keep seeds, so a change to these tokens breaks a promise.
TEST(a_seed_gives_the_same_tokens_on_every_machine) {
  Settings settings = settings_with(1000, {});
  settings.seed = 7;
  for (const Target target : all_targets()) {
    Sampler sampler(settings, {}, target);
    std::string tokens;
    for (const int32_t token : next_tokens(sampler, std::vector<float>(1000), 6)) tokens += text(token, " ");
    EXPECT_EQUAL(tokens, "336 77 46 549 660 788 ");
  }
}

TEST(gauges_follow_the_final_entropy_of_tokens_that_are_not_greedy) {
  Settings settings = settings_with(4, {kTopK, kTemperature});
  settings.top_k = 2;
  for (const Target target : all_targets()) {
    Sampler sampler(settings, {}, target);
    sampler.sample(row_of({0, 0, 0, 0}));
    sampler.sample(row_of({-kInfinity, -kInfinity, -kInfinity, -kInfinity}));
    sampler.sample(row_of({0, -kInfinity, -kInfinity, -kInfinity}));
    sampler.sample(row_of({1, 5, 5, 1}));
    EXPECT_NEAR(sampler.gauges().last, std::log(2), 1e-12);
    EXPECT_NEAR(sampler.gauges().mean, std::log(2) * 2 / 3, 1e-12);
    EXPECT_EQUAL(sampler.gauges().low, 1);
    EXPECT_EQUAL(sampler.gauges().total, 3);
  }
  settings.temperature = 0;
  Sampler greedy(settings, {}, cpu::supported_targets().back());
  EXPECT_EQUAL(greedy.sample(row_of({1, 5, 5, 1})).token, 1);
  EXPECT_EQUAL(greedy.gauges().total, 0);
}

TEST(threads_and_neighbouring_requests_do_not_disturb_a_request) {
  Random random(5);
  const std::vector<float> logits = make_logits(Shape::kFlat, 3000, random);
  const std::vector<float> smaller = make_logits(Shape::kPeaked, 700, random);
  std::vector<std::future<bool>> agreements;
  for (int32_t index = 0; index < 8; ++index) {
    Sampler alone(any_settings(3000, random), repetitive_history(logits, random),
                  cpu::supported_targets().back());
    Sampler neighbour(any_settings(700, random), {}, cpu::supported_targets().back());
    Sampler shared = alone;
    agreements.push_back(
        std::async(std::launch::async, [=, expected = next_tokens(alone, logits, 20)]() mutable {
          for (const int32_t token : expected) {
            neighbour.sample(row_of(smaller));
            if (shared.sample(row_of(logits)).token != token) return false;
          }
          return true;
        }));
  }
  for (std::future<bool>& agreement : agreements) EXPECT(agreement.get());
}

TEST(checking_reports_the_references_token_beside_a_different_one) {
  Random random(2);
  const std::vector<float> logits = make_logits(Shape::kFlat, 3000, random);
  Settings settings = settings_with(3000, {kTopP});
  settings.round_cap = 0;
  const int32_t exact = Sampler(settings, {}, Target::kReference).sample(row_of(logits)).token;
  const Draw draw = Sampler(settings, {}, cpu::supported_targets().back(), true).sample(row_of(logits));
  EXPECT(draw.expected == exact && draw.token != exact);
}

TEST(what_would_index_outside_a_row_is_refused) {
  const auto refuses = [](const Settings& settings, const std::vector<int32_t>& history, int32_t size) {
    return throws<std::invalid_argument>(
        [&] { Sampler(settings, history, Target::kPortable).sample(row_of(std::vector<float>(size))); });
  };
  Settings settings = settings_with(4, {kBias, kTopK});
  EXPECT(!refuses(settings, {3}, 4));
  EXPECT(refuses(settings, {4}, 4) && refuses(settings, {-1}, 4) && refuses(settings, {}, 5));
  EXPECT(refuses(settings_with(0, {}), {}, 0) && refuses(settings_with(4, {kAdaptiveP, kTopK}), {}, 4));
  settings.biases = {{4, 1}};
  EXPECT(refuses(settings, {}, 4));
  const Target foreign = cpu::supported_targets().back() == Target::kNeon ? Target::kAvx2 : Target::kNeon;
  EXPECT(throws<std::invalid_argument>([&] { Sampler(settings_with(4, {}), {}, foreign); }));
}

}  // namespace
}  // namespace gesso::test
