#include "sampler/core/canvas.h"
#include "sampler/host.h"

#include <cmath>
#include <stdexcept>
#include <vector>

#include "fixtures.h"
#include "harness.h"
#include "sampler/core/backend.h"
#include "sampler/core/logit.h"
#include "sampler/cpu/instruction_sets.h"

namespace gesso::test {
namespace {

using namespace sampler;

CanvasCell reduce(const std::vector<float>& logits, double temperature, double uniform, Target target) {
  const Row row = row_of(logits);
  CanvasCell cell{};
  reduce_canvas({{&row, 1}, {&uniform, 1}, temperature}, target, 1, {&cell, 1});
  return cell;
}

struct RandomCanvas {
  RandomCanvas(int32_t row_count, Random& random) : temperature(random.between(0.4, 1.5)) {
    for (int32_t index = 0; index < row_count; ++index) {
      const std::vector<float> logits =
          make_logits(any_shape(random), 1 + random.below(random.one_of({200, 14000})), random);
      stored.emplace_back(logits, random.one_of({Format::kF32, Format::kF16, Format::kBF16}),
                          random.below(16));
      uniforms.push_back(random.between(0, 1));
    }
  }

  [[nodiscard]] std::vector<CanvasCell> reduce(Target target, int32_t threads) const {
    std::vector<Row> rows;
    rows.reserve(stored.size());
    for (const StoredRow& row : stored) rows.push_back(row.row());
    std::vector<CanvasCell> cells(rows.size());
    reduce_canvas({rows, uniforms, temperature}, target, threads, cells);
    return cells;
  }

  double temperature;
  std::vector<StoredRow> stored;
  std::vector<double> uniforms;
};

TEST(a_canvas_row_of_four_tokens_checks_by_hand) {
  // At temperature 0.5 the probabilities are 1/8, 1/2, 0 and 3/8.
  const std::vector<float> logits{0, std::log(4.0F) / 2, -kInfinity, std::log(3.0F) / 2};
  for (const Target target : all_targets()) {
    const CanvasCell cell = reduce(logits, 0.5, 0.12, target);
    EXPECT(cell.argmax == 1 && cell.drawn == 0);
    EXPECT_NEAR(cell.confidence, 0.5, 1e-6);
    EXPECT_NEAR(cell.margin, 0.125, 1e-6);
    EXPECT_NEAR(cell.drawn_probability, 0.125, 1e-6);
    EXPECT_NEAR(cell.entropy, std::log(8) / 8 + std::log(2) / 2 + std::log(8.0 / 3) * 3 / 8, 1e-6);
    EXPECT_EQUAL(reduce(logits, 0.5, 0.62, target).drawn, 1);
    EXPECT_EQUAL(reduce(logits, 0.5, 0.63, target).drawn, 3);
    EXPECT_EQUAL(reduce(logits, 0, 0.99, target).drawn, 1);
    EXPECT_EQUAL(reduce(logits, 0, 0.99, target).entropy, reduce(logits, 1, 0.99, target).entropy);
  }
}

TEST(an_untempered_canvas_draws_at_the_temperature_and_measures_without_it) {
  // The probabilities are 1/4 and 3/4, and at temperature 0.5 they are 1/10 and 9/10.
  const std::vector<float> logits{0, std::log(3.0F)};
  const std::vector<Row> rows(2, row_of(logits));
  const std::vector<double> uniforms{0.09, 0.11};
  for (const Target target : all_targets()) {
    std::vector<CanvasCell> cells(2);
    reduce_canvas({rows, uniforms, 0.5, true}, target, 1, cells);
    EXPECT(cells[0].drawn == 0 && cells[1].drawn == 1);
    EXPECT_NEAR(cells[0].drawn_probability, 0.25, 1e-6);
    EXPECT_NEAR(cells[1].confidence, 0.75, 1e-6);
    EXPECT_NEAR(cells[1].margin, 0.5, 1e-6);
  }
}

TEST(a_floored_canvas_token_is_never_drawn) {
  std::vector<float> logits(20000, -500);
  logits[0] = -kInfinity;
  logits[9000] = logits[9300] = 1;
  for (const Target target : all_targets()) {
    EXPECT_EQUAL(reduce(logits, 1, 0, target).drawn, 9000);
    EXPECT_EQUAL(reduce(logits, 1, std::nextafter(1.0, 0.0), target).drawn, 9300);
    EXPECT_EQUAL(reduce(logits, 1, 0.7, target).argmax, 9000);
    const CanvasCell empty = reduce({-kInfinity, std::nanf("")}, 1, 0.5, target);
    EXPECT(empty.argmax == kNoToken && empty.drawn == kNoToken && empty.nan_count == 1);
  }
}

TEST(the_canvas_reduction_matches_the_reference) {
  Random random(11);
  const RandomCanvas canvas(by_effort(40, 400, 1500), random);
  const std::vector<CanvasCell> expected = canvas.reduce(Target::kReference, 1);
  for (const Target target : fast_targets()) {
    const std::vector<CanvasCell> cells = canvas.reduce(target, 1);
    for (size_t index = 0; index < cells.size(); ++index) {
      set_context(text(name_of(target), ", row ", index));
      EXPECT_EQUAL(cells[index].argmax, expected[index].argmax);
      EXPECT_EQUAL(cells[index].drawn, expected[index].drawn);
      EXPECT_EQUAL(cells[index].nan_count, expected[index].nan_count);
      EXPECT_NEAR(cells[index].entropy, expected[index].entropy, 1e-5);
      EXPECT_NEAR(cells[index].confidence, expected[index].confidence, 1e-6);
      EXPECT_NEAR(cells[index].margin, expected[index].margin, 1e-6);
    }
  }
}

TEST(a_ban_is_a_logit_of_minus_infinity) {
  Random random(14);
  for (int32_t round = 0; round < by_effort(20, 100, 400); ++round) {
    const std::vector<float> logits = make_logits(any_shape(random), 1 + random.below(14000), random);
    const int32_t best = reduce(logits, 0, 0, Target::kReference).argmax;
    const double share = random.one_of({0.001, 0.5, 1.0});
    std::vector<float> floored = logits;
    std::vector<int32_t> banned;
    for (int32_t token = 0; token < std::ssize(logits); ++token) {
      if (std::isnan(logits[token]) || (token != best && !random.chance(share))) continue;
      banned.push_back(token);
      floored[token] = -kInfinity;
    }
    const Row row = row_of(logits);
    const double uniform = random.between(0, 1);
    for (const Target target : all_targets()) {
      set_context(text(name_of(target), ", round ", round));
      CanvasCell cell;
      reduce_canvas({{&row, 1}, {&uniform, 1}, 1.5, false, banned}, target, 1, {&cell, 1});
      EXPECT(cell == reduce(floored, 1.5, uniform, target));
    }
  }
}

CanvasCell reduce_with_nucleus(const std::vector<float>& logits, Target target, Canvas canvas) {
  const Row row = row_of(logits);
  const double uniform = 0.5;
  canvas.rows = {&row, 1};
  canvas.uniforms = {&uniform, 1};
  canvas.finds_nuclei = true;
  CanvasCell cell;
  reduce_canvas(canvas, target, 1, {&cell, 1});
  EXPECT_EQUAL(count_mismatches(canvas, 1, {&cell, 1}), 0);
  return cell;
}

TEST(a_capped_canvas_row_checks_by_hand) {
  // Under a cap of 2 these become ln 3, 0 and 2, whatever lies beyond it.
  const std::vector<float> logits{2 * std::atanh(std::log(3.0F) / 2), 0, -kInfinity, kInfinity,
                                  std::nanf("")};
  const std::vector<int32_t> banned{3};
  for (const Target target : all_targets()) {
    const CanvasCell cell = reduce_with_nucleus(logits, target, {{}, {}, 0.5, false, banned, 2});
    EXPECT(cell.argmax == 0 && cell.nan_count == 1 && cell.nucleus.size() == 2);
    EXPECT_NEAR(cell.drawn_probability, 0.9, 1e-6);
    EXPECT_NEAR(cell.nucleus.back().probability, 0.1, 1e-6);
    const CanvasCell unbanned = reduce_with_nucleus(logits, target, {{}, {}, 1, false, {}, 2});
    EXPECT_NEAR(unbanned.confidence, std::exp(2) / (4 + std::exp(2)), 1e-6);
  }
}

TEST(a_nucleus_has_few_tokens_and_leaves_little_out) {
  // `count` equal tokens, spread over the row, and a tail that the other tokens share.
  const auto size_of = [](int32_t count, double tail, Target target) {
    std::vector<float> logits(20000, static_cast<float>(std::log(tail / (20000 - count))));
    for (int32_t index = 0; index < count; ++index)
      logits[index * 301] = static_cast<float>(std::log((1 - tail) / count));
    return std::ssize(reduce_with_nucleus(logits, target, {{}, {}, 1}).nucleus);
  };
  for (const Target target : all_targets()) {
    EXPECT_EQUAL(size_of(1, 0.99 * kNucleusTail, target), 1);
    EXPECT_EQUAL(size_of(1, 1.01 * kNucleusTail, target), 0);
    EXPECT_EQUAL(size_of(kLargestNucleus, 1e-9, target), kLargestNucleus);
    EXPECT_EQUAL(size_of(kLargestNucleus + 1, 1e-9, target), 0);
  }
}

TEST(capped_rows_and_their_nuclei_match_the_reference) {
  Random random(15);
  int32_t peaked = 0;
  const int32_t rounds = by_effort(40, 200, 800);
  for (int32_t round = 0; round < rounds; ++round) {
    const std::vector<float> logits = make_logits(any_shape(random), 1 + random.below(14000), random);
    const std::vector<int32_t> banned{random.below(5), 5 + random.below(14000)};
    const Canvas canvas{{}, {}, random.between(0.2, 0.8), false, banned, random.one_of({0.0F, 30.0F})};
    for (const Target target : fast_targets()) {
      set_context(text(name_of(target), ", round ", round));
      reduce_with_nucleus(logits, target, canvas);
    }
    peaked += reduce_with_nucleus(logits, Target::kReference, canvas).nucleus.empty() ? 0 : 1;
  }
  EXPECT(peaked > rounds / 10 && peaked < rounds - rounds / 10);
}

TEST(a_wrong_nucleus_is_a_mismatch) {
  const std::vector<float> logits{0, 1, 2};
  const Row row = row_of(logits);
  const double uniform = 0.5;
  const Canvas canvas{.rows = {&row, 1}, .uniforms = {&uniform, 1}, .temperature = 1, .finds_nuclei = true};
  CanvasCell cell = reduce_with_nucleus(logits, Target::kReference, canvas);
  cell.nucleus.pop_back();
  EXPECT_EQUAL(count_mismatches(canvas, 1, {&cell, 1}), 1);
  cell.nucleus.clear();
  EXPECT_EQUAL(count_mismatches(canvas, 1, {&cell, 1}), 1);
}

TEST(threads_do_not_change_a_canvas) {
  Random random(12);
  const RandomCanvas canvas(48, random);
  const Target target = cpu::supported_targets().back();
  const std::vector<CanvasCell> expected = canvas.reduce(target, 1);
  for (const int32_t threads : {2, 3, 7, 100}) EXPECT(canvas.reduce(target, threads) == expected);
}

TEST(a_canvas_with_a_bad_or_missing_uniform_is_refused) {
  Random random(13);
  RandomCanvas canvas(3, random);
  canvas.uniforms.back() = -1;
  EXPECT(throws<std::invalid_argument>([&] { return canvas.reduce(Target::kPortable, 2); }));
  canvas.uniforms.pop_back();
  EXPECT(throws<std::invalid_argument>([&] { return canvas.reduce(Target::kPortable, 2); }));
}

}  // namespace
}  // namespace gesso::test
