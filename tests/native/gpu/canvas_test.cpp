#include "sampler/core/canvas.h"
#include "sampler/host.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "../sampler/harness.h"
#include "rig.h"
#include "sampler/core/logit.h"

namespace gesso::test {
namespace {

using namespace sampler;

CanvasCell reduce(Rig& rig, const std::vector<float>& logits, double temperature, double uniform,
                  const std::vector<int32_t>& banned = {}) {
  const Row row = rig.stage(logits);
  CanvasCell cell{};
  gpu::GpuSampler(rig.device(), kSmall)
      .reduce_canvas({{&row, 1}, {&uniform, 1}, temperature, false, banned}, {&cell, 1});
  return cell;
}

CanvasCell reference(const std::vector<float>& logits, const Canvas& canvas, double uniform) {
  const Row row = row_of(logits);
  CanvasCell cell{};
  reduce_canvas({{&row, 1}, {&uniform, 1}, canvas.temperature, canvas.untempered}, Target::kReference, 1,
                {&cell, 1});
  return cell;
}

void expect_cell(const CanvasCell& cell, const std::vector<float>& logits, const Canvas& canvas,
                 double uniform) {
  const CanvasCell expected = reference(logits, canvas, uniform);
  EXPECT_EQUAL(cell.argmax, expected.argmax);
  EXPECT_EQUAL(cell.nan_count, expected.nan_count);
  EXPECT_NEAR(cell.entropy, expected.entropy, 2e-5);
  EXPECT_NEAR(cell.confidence, expected.confidence, 2e-6);
  EXPECT_NEAR(cell.margin, expected.margin, 2e-6);
  if (cell.drawn == expected.drawn)
    return EXPECT_NEAR(cell.drawn_probability, expected.drawn_probability, 2e-6);
  // In a long flat row a token's share is not much more than a float's rounding of the running sum.
  EXPECT(cell.drawn >= reference(logits, canvas, std::max(uniform - 1e-6, 0.0)).drawn);
  EXPECT(cell.drawn <= reference(logits, canvas, std::min(uniform + 1e-6, 1 - 1e-15)).drawn);
}

void expect_canvas(Rig& rig, int32_t seed, int32_t row_count, int32_t most_tokens) {
  Random random(seed);
  std::vector<std::vector<float>> logits(row_count);
  std::vector<double> uniforms;
  for (std::vector<float>& row : logits) {
    row = make_logits(any_shape(random), most_tokens - random.below(random.one_of({1, most_tokens})), random);
    uniforms.push_back(random.between(0, 1));
  }
  const double temperature =
      random.chance(0.8) ? random.between(0.4, 1.5) : random.one_of({0.0, 1e-40, 1e-3, 1e30});
  const int32_t best = reference(logits[0], {{}, {}, 1}, 0).argmax;
  const double banned_share = random.one_of({0.0, 0.001, 0.1});
  std::vector<int32_t> banned;
  for (int32_t token = 0; token < most_tokens && banned_share > 0; ++token) {
    if (token == best || random.chance(banned_share)) banned.push_back(token);
  }
  const Canvas canvas{rig.stage(logits), uniforms, temperature, random.chance(0.5), banned};
  std::vector<CanvasCell> cells(row_count);
  const int64_t waits = rig.device().waits();
  gpu::GpuSampler(rig.device(), most_tokens > 20000 ? gpu::Tuning{} : any_tuning(random))
      .reduce_canvas(canvas, cells);
  EXPECT_EQUAL(rig.device().waits() - waits, 1);
  for (int32_t row = 0; row < row_count; ++row) {
    set_context(text("seed ", seed, ", row ", row, ", T ", temperature));
    for (const int32_t token : banned) {
      if (token < std::ssize(logits[row]) && !std::isnan(logits[row][token])) logits[row][token] = -kInfinity;
    }
    expect_cell(cells[row], logits[row], canvas, uniforms[row]);
  }
}

TEST(a_canvas_row_of_four_tokens_checks_by_hand) {
  // At temperature 0.5 the probabilities are 1/8, 1/2, 0 and 3/8.
  const std::vector<float> logits{0, std::log(4.0F) / 2, -kInfinity, std::log(3.0F) / 2};
  Rig rig;
  const CanvasCell cell = reduce(rig, logits, 0.5, 0.12);
  EXPECT(cell.argmax == 1 && cell.drawn == 0);
  EXPECT_NEAR(cell.confidence, 0.5, 1e-6);
  EXPECT_NEAR(cell.margin, 0.125, 1e-6);
  EXPECT_NEAR(cell.drawn_probability, 0.125, 1e-6);
  EXPECT_NEAR(cell.entropy, std::log(8) / 8 + std::log(2) / 2 + std::log(8.0 / 3) * 3 / 8, 1e-6);
  EXPECT_EQUAL(reduce(rig, logits, 0.5, 0.62).drawn, 1);
  EXPECT_EQUAL(reduce(rig, logits, 0.5, 0.63).drawn, 3);
  EXPECT_EQUAL(reduce(rig, logits, 0, 0.99).drawn, 1);
  const CanvasCell without = reduce(rig, logits, 0.5, 0.26, {1});
  EXPECT(without.argmax == 3 && without.drawn == 3);
  EXPECT_NEAR(without.margin, 0.5, 1e-6);
}

TEST(a_floored_canvas_token_is_never_drawn) {
  std::vector<float> logits(20000, -500);
  logits[0] = -kInfinity;
  logits[9000] = logits[9300] = 1;
  Rig rig;
  EXPECT_EQUAL(reduce(rig, logits, 1, 0).drawn, 9000);
  EXPECT_EQUAL(reduce(rig, logits, 1, std::nextafter(1.0, 0.0)).drawn, 9300);
  EXPECT_EQUAL(reduce(rig, logits, 1, 0.7).argmax, 9000);
  const CanvasCell empty = reduce(rig, {-kInfinity, std::nanf("")}, 1, 0.5);
  EXPECT(empty.argmax == kNoToken && empty.drawn == kNoToken && empty.nan_count == 1);
}

TEST(the_canvas_reduction_matches_the_reference) {
  Rig rig;
  for (int32_t seed = 0; seed < by_effort(16, 60, 300); ++seed)
    expect_canvas(rig, seed, 5, seed % 2 == 0 ? 200 : 14000);
  for (int32_t seed = 0; seed < by_effort(1, 2, 4); ++seed)
    expect_canvas(rig, seed, by_effort(1, 4, 32), 262144);
}

// Returns how many rows have a nucleus.
int64_t expect_capped_canvas(Rig& rig, int32_t seed, int32_t row_count, int32_t size) {
  Random random(seed);
  std::vector<std::vector<float>> logits(row_count);
  std::vector<Row> on_host;
  std::vector<double> uniforms;
  for (std::vector<float>& row : logits) {
    row = make_logits(any_shape(random), size, random);
    on_host.push_back(row_of(row));
    uniforms.push_back(random.between(0, 1));
  }
  const std::vector<int32_t> banned{std::max(reference(logits[0], {{}, {}, 1}, 0).argmax, 0)};
  Canvas canvas{rig.stage(logits), uniforms, random.between(0.2, 0.8), false, banned, 30, true};
  std::vector<CanvasCell> cells(row_count);
  gpu::GpuSampler(rig.device(), size > 20000 ? gpu::Tuning{} : any_tuning(random))
      .reduce_canvas(canvas, cells);
  canvas.rows = on_host;
  set_context(text("seed ", seed));
  EXPECT_EQUAL(count_mismatches(canvas, 1, cells), 0);
  return std::ranges::count_if(cells, [](const CanvasCell& cell) { return !cell.nucleus.empty(); });
}

TEST(capped_canvas_rows_and_their_nuclei_match_the_reference) {
  Rig rig;
  const int32_t seeds = by_effort(10, 40, 200);
  int64_t peaked = 0;
  for (int32_t seed = 0; seed < seeds; ++seed)
    peaked += expect_capped_canvas(rig, seed, 5, seed % 2 == 0 ? 201 : 14001);
  EXPECT(peaked > seeds / 2 && peaked < 9 * seeds / 2);
  expect_capped_canvas(rig, 0, by_effort(1, 8, 32), 262144);
}

TEST(a_canvas_nucleus_is_listed_up_to_its_limit) {
  Rig rig;
  for (const int32_t count : {1, kLargestNucleus, kLargestNucleus + 1}) {
    std::vector<float> logits(20000, -40);
    for (int32_t index = 0; index < count; ++index) logits[index * 301] = 40;
    const Row row = rig.stage(logits);
    const double uniform = 0;
    CanvasCell cell;
    gpu::GpuSampler(rig.device(), kSmall)
        .reduce_canvas({{&row, 1}, {&uniform, 1}, 1, false, {}, 30, true}, {&cell, 1});
    EXPECT_EQUAL(std::ssize(cell.nucleus), count > kLargestNucleus ? 0 : count);
    for (int32_t index = 0; index < std::ssize(cell.nucleus); ++index) {
      EXPECT_EQUAL(cell.nucleus[index].token, index * 301);
      EXPECT_NEAR(cell.nucleus[index].probability, 1.0 / count, 1e-6);
    }
  }
}

TEST(a_canvas_with_a_bad_uniform_or_format_is_refused) {
  Rig rig;
  EXPECT(throws<std::invalid_argument>([&] { return reduce(rig, {1, 2}, 1, -1); }));
  Row row = rig.stage(std::vector<float>{1, 2});
  row.format = Format::kBF16;
  const double uniform = 0;
  CanvasCell cell;
  gpu::GpuSampler gpu(rig.device());
  EXPECT(
      throws<std::invalid_argument>([&] { gpu.reduce_canvas({{&row, 1}, {&uniform, 1}, 1}, {&cell, 1}); }));
}

}  // namespace
}  // namespace gesso::test
