#include <algorithm>
#include <cmath>
#include <vector>

#include "fixtures.h"
#include "harness.h"
#include "sampler/core/patch.h"
#include "sampler/sampler.h"

namespace gesso::test {
namespace {

using namespace sampler;

constexpr int32_t kTokens = 4;

std::vector<int32_t> any_history(Random& random) {
  std::vector<int32_t> history(random.below(random.one_of({8, 400})));
  const int32_t variety = 1 + random.below(kTokens);
  for (int32_t& token : history) token = random.below(variety);
  return history;
}

double shift_of(const Settings& settings, const std::vector<int32_t>& history, int32_t token) {
  const Sampler sampler(settings, history, Target::kReference);
  Patch patch;
  patch.build(settings.stages.front(), sampler.next_step());
  return patch.find(token) ? patch.find(token)->shift : 0;
}

// How often the last `length` tokens of `window` occur in it followed by `token`.
int32_t occurrences(std::span<const int32_t> window, size_t length, int32_t token) {
  int32_t count = 0;
  for (size_t next = length; next < window.size(); ++next) {
    count += window[next] == token &&
             std::equal(window.end() - length, window.end(), window.begin() + (next - length));
  }
  return count;
}

TEST(lz_counts_n_grams_as_its_definition_does) {
  for (int32_t seed = 0; seed < by_effort(50, 500, 5000); ++seed) {
    Random random(seed);
    const std::vector<int32_t> history = any_history(random);
    const auto window = std::span(history).last(std::min<size_t>(history.size(), 256));
    Settings settings = settings_with(kTokens, {Stage::kLz});
    settings.lz_penalty = 0.25;
    for (int32_t token = 0; token < kTokens; ++token) {
      const int32_t weight = occurrences(window, 2, token) + 2 * occurrences(window, 3, token) +
                             3 * occurrences(window, 4, token);
      EXPECT_EQUAL(shift_of(settings, history, token), -0.25 * weight);
    }
  }
}

TEST(dry_finds_the_longest_repeat_as_its_definition_does) {
  constexpr int32_t kBreaker = 3;
  for (int32_t seed = 0; seed < by_effort(50, 500, 5000); ++seed) {
    Random random(seed);
    const std::vector<int32_t> history = any_history(random);
    Settings settings = settings_with(kTokens, {Stage::kDry});
    settings.dry_multiplier = 0.5;
    settings.dry_base = 1.125;
    settings.dry_allowed_length = 1 + random.below(3);
    settings.dry_penalty_last_n = random.one_of({-1, 30});
    settings.breakers = {{kBreaker}};
    const auto window =
        std::span(history).last(std::min<size_t>(history.size(), settings.dry_penalty_last_n));
    const auto since_breaker = std::find(window.rbegin(), window.rend(), kBreaker) - window.rbegin();
    for (int32_t token = 0; token < kTokens; ++token) {
      int32_t longest = 0;
      while (longest < since_breaker && occurrences(window, longest + 1, token) > 0) ++longest;
      const int32_t excess = longest - settings.dry_allowed_length;
      const double expected = excess >= 0 && token != kBreaker ? -0.5 * std::pow(1.125, excess) : 0;
      EXPECT_EQUAL(shift_of(settings, history, token), expected);
    }
  }
}

TEST(no_penalty_bans_the_last_token) {
  Settings settings = settings_with(1, {Stage::kPenalties, Stage::kDry});
  settings.repeat_penalty = settings.dry_multiplier = settings.dry_base = 100;
  settings.dry_penalty_last_n = -1;
  for (const Target target : all_targets()) {
    EXPECT_EQUAL(Sampler(settings, std::vector<int32_t>(5000, 0), target).sample(row_of({-3e38F})).token, 0);
  }
}

}  // namespace
}  // namespace gesso::test
