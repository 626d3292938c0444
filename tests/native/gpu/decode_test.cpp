#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "../sampler/harness.h"
#include "recorder.h"
#include "rig.h"
#include "sampler/core/logit.h"
#include "sampler/sampler.h"

namespace gesso::test {
namespace {

using namespace sampler;
using enum Stage;
using gpu::Decline;

struct Outcome {
  Draw draw;
  Decline decline;
};

// One call, with a job for each of the settings, all on one row. The first jobs take the masks.
std::vector<Outcome> draw_each(gpu::GpuSampler& gpu, const std::vector<Settings>& all, Row row,
                               std::span<const int32_t> history = {}, const std::vector<Mask>& masks = {}) {
  std::vector<Outcome> outcomes(all.size());
  std::vector<Sampler> samplers;
  std::vector<Step> steps;
  std::vector<gpu::Job> jobs;
  samplers.reserve(all.size());
  steps.reserve(all.size());
  for (const Settings& settings : all) {
    steps.push_back(samplers.emplace_back(settings, history, Target::kPortable).next_step());
    if (jobs.size() < masks.size()) steps.back().mask = masks[jobs.size()];
    jobs.push_back({&steps.back(), row, &outcomes[jobs.size()].draw});
  }
  gpu.draw(jobs);
  for (size_t index = 0; index < jobs.size(); ++index) outcomes[index].decline = jobs[index].decline;
  return outcomes;
}

std::vector<Settings> every_common(int32_t size) {
  std::vector<Settings> all;
  for (const NamedSettings& named : common_settings(size)) all.push_back(named.settings);
  return all;
}

TEST(a_mixed_batch_takes_four_launches_and_one_wait_and_soon_no_memory) {
  Rig rig;
  Recorder recorder(rig.device());
  gpu::GpuSampler gpu(recorder, kSmall);
  const Row row = rig.stage(normal_logits(3000, 2));
  draw_each(gpu, every_common(row.size), row, std::array{1, 2, 1, 2});
  EXPECT(recorder.waits() == 1 && recorder.launches().size() == 4);

  const int32_t allocations = recorder.allocations();
  draw_each(gpu, every_common(row.size), row, std::array{1, 2, 1, 2, 1, 7, 8});
  draw_each(gpu, {every_common(row.size).front()}, row);
  EXPECT_EQUAL(recorder.launches().size(), 2U);
  gpu.draw({});
  EXPECT(recorder.waits() == 3 && recorder.allocations() == allocations);
}

TEST(the_model_is_awaited_once_and_after_the_launches_only_if_they_follow_it) {
  Rig rig;
  Recorder recorder(rig.device());
  gpu::GpuSampler gpu(recorder, kSmall);
  const Sampler sampler(every_common(3).front(), {}, Target::kPortable);
  const Step step = sampler.next_step();
  Draw draw;
  gpu::Job job{&step, rig.stage(std::vector<float>{1, 3, 2}), &draw};
  int32_t calls = 0;
  gpu.draw({&job, 1}, [&] {
    calls += 1;
    EXPECT_EQUAL(recorder.waits(), 0);
    EXPECT_EQUAL(recorder.launches().size(), Rig::is_on_cuda() ? 2U : 0U);
    EXPECT_EQUAL(recorder.followed_first(), Rig::is_on_cuda());
  });
  EXPECT(calls == 1 && draw.token == 1 && recorder.waits() == 1);
  job.row.format = Format::kF16;
  gpu.draw({&job, 1}, [&] { calls += 1; });
  EXPECT(calls == 2 && recorder.waits() == 1);
}

TEST(a_draw_owes_nothing_to_its_batch_mates_or_to_waves) {
  Rig rig;
  gpu::Tuning cramped = kSmall;
  cramped.scratch_bytes = 200'000;
  gpu::GpuSampler roomy(rig.device(), kSmall), in_waves(rig.device(), cramped);
  const Row row = rig.stage(normal_logits(4001, 1));
  const std::vector<Settings> all = every_common(row.size);
  const int64_t waits = rig.device().waits();
  const std::vector<Outcome> together = draw_each(in_waves, all, row);
  EXPECT_EQUAL(rig.device().waits() - waits, 1);
  for (size_t index = 0; index < all.size(); ++index) {
    const Draw alone = draw_each(roomy, {all[index]}, row).front().draw;
    EXPECT(alone.token != kNoToken && alone.token == together[index].draw.token);
    EXPECT_EQUAL(alone.entropy, together[index].draw.entropy);
  }
}

TEST(the_first_of_equal_maxima_wins_wherever_they_lie) {
  Rig rig;
  gpu::GpuSampler gpu(rig.device(), kSmall);
  for (const int32_t first : {0, 31, 32, 63, 64, 699, 700, 2098}) {
    std::vector<float> logits(2100, -1);
    for (size_t token = first; token < logits.size(); ++token) logits[token] = token % 2 == 0 ? -0.0F : 0.0F;
    EXPECT_EQUAL(draw_each(gpu, {every_common(2100).front()}, rig.stage(logits)).front().draw.token, first);
  }
}

TEST(a_patch_changes_the_draw_and_never_the_row) {
  Rig rig;
  gpu::GpuSampler gpu(rig.device(), kSmall);
  const std::vector<float> logits{2, 1.5, std::nanf("")};
  const Row row = rig.stage(logits);
  Settings penalised = settings_with(3, {kPenalties, kTemperature});
  penalised.temperature = 0, penalised.repeat_penalty = 2;
  Settings banning = settings_with(3, {kBias});
  banning.biases = {{0, -kInfinity}, {1, -kInfinity}, {2, 100}};
  const std::vector<Outcome> outcomes = draw_each(gpu, {penalised, banning}, row, std::array{0});
  EXPECT(outcomes[0].draw.token == 1 && outcomes[0].draw.nan_count == 1);
  EXPECT(outcomes[1].draw.token == kNoToken && outcomes[1].decline == Decline::kNone);

  std::vector<std::byte> after(sizeof(float) * logits.size());
  rig.device().download(row.data, after);
  EXPECT(std::ranges::equal(after, std::as_bytes(std::span(logits))));
}

TEST(a_mask_that_allows_one_token_forces_it_and_one_that_allows_none_draws_nothing) {
  Rig rig;
  gpu::GpuSampler gpu(rig.device(), kSmall);
  const Row row = rig.stage(normal_logits(2100, 2));
  // The last two have no filter, and would be declined but for the mask.
  std::vector<Settings> all = every_common(row.size);
  all.push_back(settings_with(row.size, {kSmoothing}));
  all.push_back(settings_with(row.size, {kTemperature, kMirostat1}));
  for (const int32_t token : {0, 31, 699, 700, 2099}) {
    std::vector<uint32_t> allowed(66);
    allowed[token / 32] = 1U << (token % 32);
    const Mask one{.allowed = allowed}, none{.banned = {&token, 1}, .allowed = allowed};
    for (const Outcome& forced : draw_each(gpu, all, row, {}, std::vector(all.size(), one))) {
      EXPECT(forced.decline == Decline::kNone && forced.draw.token == token);
      EXPECT(forced.draw.entropy == 0 && forced.draw.final.logprob == 0);
    }
    for (const Outcome& stuck : draw_each(gpu, all, row, {}, std::vector(all.size(), none))) {
      EXPECT(stuck.decline == Decline::kNone && stuck.draw.token == kNoToken);
    }
  }
}

TEST(masks_add_no_launch_and_no_wait_and_equal_ones_are_uploaded_once) {
  Rig rig;
  Recorder recorder(rig.device());
  gpu::GpuSampler gpu(recorder, kSmall);
  const Row row = rig.stage(normal_logits(3200, 2));
  const std::vector all(4, settings_with(row.size, {kTopP}));
  draw_each(gpu, all, row);
  const size_t unmasked_bytes = recorder.uploaded_bytes();

  const std::vector<uint32_t> even(100, 0x55555555), odd(100, 0xaaaaaaaa), odd_too(100, 0xaaaaaaaa);
  const std::vector<Outcome> outcomes = draw_each(
      gpu, all, row, {}, {{.allowed = even}, {.allowed = odd}, {.allowed = even}, {.allowed = odd_too}});
  for (int32_t index = 0; index < 4; ++index) EXPECT_EQUAL(outcomes[index].draw.token % 2, index % 2);
  EXPECT(recorder.waits() == 2 && recorder.launches().size() == 4);
  EXPECT_EQUAL(recorder.uploaded_bytes() - unmasked_bytes, 2U * row.size / 8);
}

TEST(a_patch_gives_the_very_floats_that_the_references_doubles_round_to) {
  const std::vector<float> logits = normal_logits(200, 3);
  std::vector<int32_t> history(logits.size());
  std::iota(history.begin(), history.end(), 0);
  Settings settings = settings_with(logits.size(), {kBias, kPenalties, kTopK});
  // Round decimals often land on a tie between two floats, which may go either way.
  for (const int32_t token : history) settings.biases.push_back({token, std::sin(token)});
  settings.repeat_penalty = std::cbrt(1.5), settings.presence_penalty = std::sqrt(0.1),
  settings.repeat_last_n = -1;
  settings.top_k = 199;
  Rig rig;
  gpu::GpuSampler gpu(rig.device(), kSmall);
  EXPECT_EQUAL(draw_each(gpu, {settings}, rig.stage(logits), history).front().draw.entropy,
               Sampler(settings, history, Target::kReference).sample(row_of(logits)).entropy);
}

TEST(a_cap_of_one_round_on_a_gpu_falls_back_to_the_argmax_and_says_so) {
  // One outlier stretches the bins until the rest share one, so rejection has the whole row to decide.
  std::vector<float> logits = normal_logits(2000, 1e-4);
  logits.back() = -20;
  std::vector<Settings> all(200, settings_with(logits.size(), {kTopP}));
  for (size_t index = 0; index < all.size(); ++index) {
    all[index].top_p = 0.6, all[index].seed = index / 2, all[index].round_cap = index % 2 == 0 ? 32 : 1;
  }
  Rig rig;
  gpu::GpuSampler gpu(rig.device(), kSmall);
  const std::vector<Outcome> outcomes = draw_each(gpu, all, rig.stage(logits));
  const auto argmax = std::max_element(logits.begin(), logits.end()) - logits.begin();
  int32_t fallbacks = 0;
  for (size_t index = 0; index < all.size(); index += 2) {
    const Draw &free = outcomes[index].draw, &capped = outcomes[index + 1].draw;
    EXPECT(!free.capped && free.algorithm == Algorithm::kRejection);
    EXPECT_EQUAL(free.token, Sampler(all[index], {}, Target::kReference).sample(row_of(logits)).token);
    EXPECT_EQUAL(capped.token, capped.capped ? argmax : free.token);
    fallbacks += capped.capped ? 1 : 0;
  }
  EXPECT(fallbacks > 20 && fallbacks < 60);
}

TEST(each_decline_names_its_reason_and_spares_the_other_rows) {
  Rig rig;
  gpu::GpuSampler gpu(rig.device(), kSmall);
  std::vector<float> logits = normal_logits(3000, 1);
  logits[9] = 5;
  Settings curious = settings_with(3000, {kTopK});
  curious.top_logprobs = 1025;
  const std::vector<Settings> all{curious, settings_with(3000, {kSmoothing}),
                                  settings_with(3000, {kTopP, kSmoothing}),
                                  settings_with(3000, {kMinP, kSmoothing})};
  const std::vector<Outcome> outcomes = draw_each(gpu, all, rig.stage(logits));
  EXPECT(outcomes[0].decline == Decline::kLongList);
  EXPECT(outcomes[1].decline == Decline::kStages && outcomes[2].decline == Decline::kStages);
  EXPECT(outcomes[3].decline == Decline::kNone && outcomes[3].draw.token != kNoToken);

  logits[5] = kLargest, logits[6] = -kLargest;
  Row row = rig.stage(logits);
  const Settings plain = settings_with(3000, {kTopK});
  EXPECT(draw_each(gpu, {plain}, row).front().decline == Decline::kOutOfRange);
  row.format = Format::kF16;
  EXPECT(draw_each(gpu, {plain}, row).front().decline == Decline::kFormat);
  EXPECT(gpu::reason_of(Decline::kFormat) == "the logits are not F32");
}

TEST(a_row_of_the_wrong_size_or_an_impossible_tuning_is_refused) {
  Rig rig;
  gpu::GpuSampler gpu(rig.device());
  const Row row = rig.stage(normal_logits(10, 1));
  EXPECT(throws<std::invalid_argument>([&] { return draw_each(gpu, {settings_with(11, {})}, row); }));
  EXPECT(throws<std::invalid_argument>([&] { gpu::GpuSampler(rig.device(), {.threads = 48}); }));
}

}  // namespace
}  // namespace gesso::test
