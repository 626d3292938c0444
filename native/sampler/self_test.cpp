#include "sampler/self_test.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "sampler/core/canvas.h"
#include "sampler/core/logit.h"
#include "sampler/host.h"
#include "sampler/sampler.h"

namespace gesso::sampler {
namespace {

// Not a whole number of blocks, and wide enough that top-p needs rejection.
constexpr int32_t kVocabularySize = 3001;
constexpr int32_t kDraws = 4;

std::vector<Settings> trials() {
  using enum Stage;
  const std::vector<std::vector<Stage>> chains{{kPenalties, kTopK, kTopP, kMinP, kTemperature},
                                               {kTemperature},
                                               {kTopP},
                                               {kTypical},
                                               {kTopNSigma, kSmoothing}};
  std::vector<Settings> result;
  for (const std::vector<Stage>& stages : chains) {
    Settings& settings = result.emplace_back();
    settings.vocabulary_size = kVocabularySize;
    settings.stages = stages;
    settings.repeat_penalty = 1.5;
    settings.top_n_sigma = 3;
    settings.typical_p = 0.9;
    settings.smoothing_factor = 0.3;
  }
  return result;
}

// Floats within a few nats of 0, and 16-bit patterns that are modest numbers as F16 and as BF16 alike.
struct Logits {
  Logits() {
    const Noise noise(0, 0);
    for (int32_t token = 0; token < kVocabularySize; ++token) {
      floats.push_back(static_cast<float>(noise.gumbel(token) / 2));
      halves.push_back(static_cast<uint16_t>(0x4000 + 16 * noise.gumbel(token)));
    }
  }

  std::vector<float> floats;
  std::vector<uint16_t> halves;
};

// As DiffusionGemma has it reduced, and cold enough for the rows to have nuclei.
Canvas capped(Canvas canvas) {
  canvas.temperature = 0.1;
  canvas.logit_cap = 30;
  canvas.finds_nuclei = true;
  return canvas;
}

bool canvas_matches(Target target, Row row) {
  const double uniform = 0.6;
  const Canvas canvas{{&row, 1}, {&uniform, 1}, 0.7};
  CanvasCell cell{};
  CanvasCell expected{};
  reduce_canvas(canvas, target, 1, {&cell, 1});
  reduce_canvas(canvas, Target::kReference, 1, {&expected, 1});
  const bool matches = cell.argmax == expected.argmax && cell.drawn == expected.drawn &&
                       std::abs(cell.entropy - expected.entropy) < 1e-4;
  reduce_canvas(capped(canvas), target, 1, {&cell, 1});
  return matches && count_mismatches(capped(canvas), 1, {&cell, 1}) == 0;
}

// A chain for each of the kernels' algorithms.
std::vector<Settings> gpu_trials(int32_t size) {
  std::vector<Settings> result = trials();
  result.resize(3);
  result.push_back(result[1]);
  result.back().temperature = 0;
  for (Settings& settings : result) settings.vocabulary_size = size;
  return result;
}

}  // namespace

SelfTest self_test(Target target) {
  const Logits logits;
  const std::array rows{Row{logits.floats.data(), kVocabularySize, Format::kF32},
                        Row{logits.halves.data(), kVocabularySize, Format::kF16},
                        Row{logits.halves.data(), kVocabularySize, Format::kBF16}};
  int32_t compared = 0;
  for (const Row row : rows) {
    if (!canvas_matches(target, row)) return {false, "the canvas reduction differs from the reference"};
    for (const Settings& settings : trials()) {
      Sampler sampler(settings, {}, target);
      Sampler reference(settings, {}, Target::kReference);
      for (int32_t step = 0; step < kDraws; ++step, ++compared) {
        const Draw& draw = sampler.sample(row);
        const Draw& expected = reference.sample(row);
        if (draw.token == expected.token && std::abs(draw.entropy - expected.entropy) < 1e-4) continue;
        return {false, std::string(name_of(draw.algorithm)) + " differs from the reference"};
      }
    }
  }
  return {true, std::to_string(compared) + " draws and " + std::to_string(rows.size()) +
                    " canvas rows match the reference"};
}

SelfTest self_test(gpu::GpuSampler& sampler, Staging& staging) {
  // Long enough that the kernels split a row.
  constexpr int32_t kSize = 9001;
  const Noise noise(0, 0);
  std::vector<float> logits(2 * kSize);
  for (int32_t index = 0; index < 2 * kSize; ++index)
    logits[index] = static_cast<float>(noise.gumbel(index) / 2);
  // A compiler that assumes finite numbers would get these two wrong.
  logits[kSize + 1] = -kInfinity;
  logits[kSize + 2] = std::numeric_limits<float>::quiet_NaN();
  const std::array host{Row{logits.data(), kSize, Format::kF32}, Row{&logits[kSize], kSize, Format::kF32}};
  const std::span<const Row> rows = staging.stage(host);

  const std::array<int32_t, 3> history{7, 8000, 7};
  std::vector<Sampler> samplers;
  for (const Settings& settings : gpu_trials(kSize))
    samplers.emplace_back(settings, history, Target::kAutomatic);
  // Each chain draws from each row twice, the second time under a mask.
  const std::vector<uint32_t> allowed((kSize / Mask::kWordBits) + 1, 0x80c01203U);
  const std::array<int32_t, 2> banned{0, kSize - 8};
  const size_t unmasked = samplers.size() * rows.size();
  std::vector<Draw> draws(2 * unmasked);
  std::vector<Step> steps;
  std::vector<gpu::Job> jobs;
  steps.reserve(draws.size());
  for (size_t index = 0; index < draws.size(); ++index) {
    steps.push_back(samplers[index % unmasked / rows.size()].next_step(index));
    if (index >= unmasked) steps.back().mask = {.banned = banned, .allowed = allowed};
    jobs.push_back({&steps.back(), rows[index % rows.size()], &draws[index]});
  }
  sampler.draw(jobs);

  for (size_t index = 0; index < draws.size(); ++index) {
    if (jobs[index].decline != gpu::Decline::kNone) {
      return {false, "a plain row was declined: " + std::string(reason_of(jobs[index].decline))};
    }
    const Draw& draw = draws[index];
    Draw expected;
    backend_for(Target::kReference).draw(steps[index], host[index % rows.size()], expected);
    if (draw.token == expected.token && draw.nan_count == expected.nan_count &&
        std::abs(draw.entropy - expected.entropy) < 1e-3) {
      continue;
    }
    return {false, std::string(name_of(steps[index].route)) + " drew token " + std::to_string(draw.token) +
                       " at entropy " + std::to_string(draw.entropy) + ", and the reference " +
                       std::to_string(expected.token) + " at " + std::to_string(expected.entropy)};
  }

  const std::array uniforms{0.6, 0.1};
  std::array<CanvasCell, 2> cells;
  const Canvas plain{rows, uniforms, 0.7};
  for (Canvas canvas : {plain, capped(plain)}) {
    sampler.reduce_canvas(canvas, cells);
    canvas.rows = host;
    if (count_mismatches(canvas, 1, cells) > 0)
      return {false, "the canvas reduction differs from the reference"};
  }
  return {true, std::to_string(draws.size()) + " draws and 2 canvas rows match the reference"};
}

}  // namespace gesso::sampler
