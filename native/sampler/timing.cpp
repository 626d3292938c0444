#include "sampler/timing.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <vector>

#include "sampler/backends.h"
#include "sampler/core/canvas.h"
#include "sampler/host.h"
#include "sampler/sampler.h"

namespace gesso::sampler {
namespace {

// A model's row is new to the core that samples it, so steps take turns over several.
constexpr int32_t kTokenRows = 8;
constexpr size_t kLeastRounds = 3;
constexpr size_t kMostRounds = 101;
constexpr std::chrono::milliseconds kBudget{25};
constexpr double kTemperature = 0.8;

// A bulk of unlikely tokens and a few that stand out, at other places in each row.
std::vector<float> make_logits(int32_t size, int32_t rows) {
  const Noise noise(0, 0);
  std::vector<float> logits(static_cast<size_t>(size) * rows);
  for (int32_t token = 0; token < size; ++token) logits[token] = static_cast<float>(2 * noise.gumbel(token));
  for (int64_t row = 1; row < rows; ++row) {
    std::rotate_copy(logits.begin(), logits.begin() + size * row / rows, logits.begin() + size,
                     logits.begin() + size * row);
  }
  return logits;
}

template <typename Run>
double median_time(Run run) {
  using Clock = std::chrono::steady_clock;
  run(0);
  std::vector<double> times;
  const auto deadline = Clock::now() + kBudget;
  while (times.size() < kLeastRounds || (times.size() < kMostRounds && Clock::now() < deadline)) {
    const auto start = Clock::now();
    run(times.size() + 1);
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double time_token(Target target, Gpu* gpu, std::span<const Row> rows) {
  Settings settings;
  settings.vocabulary_size = rows.front().size;
  settings.stages = {Stage::kTopK, Stage::kTopP, Stage::kMinP, Stage::kTemperature};
  const Sampler sampler(settings, {}, target);
  Draw draw;
  return median_time([&](size_t round) {
    const Step step = sampler.next_step(round);
    gpu::Job job{&step, rows[round % rows.size()], &draw};
    if (gpu == nullptr) return sampler.draw(step, job.row, draw);
    gpu->sampler.draw({&job, 1});
    if (job.decline != gpu::Decline::kNone) throw std::runtime_error(std::string(reason_of(job.decline)));
  });
}

double time_canvas(Target target, Gpu* gpu, std::span<const Row> rows, int32_t threads) {
  const std::vector<double> uniforms(rows.size(), 0.5);
  const Canvas canvas{rows, uniforms, kTemperature};
  std::vector<CanvasCell> cells(rows.size());
  return median_time([&](size_t /*round*/) {
    if (gpu == nullptr) return reduce_canvas(canvas, target, threads, cells);
    gpu->sampler.reduce_canvas(canvas, cells);
  });
}

}  // namespace

double time_backend(Target target, const Workload& workload) {
  const int32_t size = workload.vocabulary_size;
  if (size < 1 || workload.canvas_rows < 0) throw std::invalid_argument("there are no logits to time");
  Backends backends;
  if (!backends.is_on(target)) throw std::runtime_error(backends.fault(target));
  Gpu* gpu = is_gpu(target) ? &backends.gpu(target) : nullptr;

  std::vector<Row> host(workload.canvas_rows > 0 ? workload.canvas_rows : kTokenRows);
  const std::vector<float> logits = make_logits(size, static_cast<int32_t>(host.size()));
  for (size_t index = 0; index < host.size(); ++index)
    host[index] = {&logits[index * size], size, Format::kF32};
  const std::span<const Row> rows = gpu == nullptr ? host : gpu->staging.stage(host);
  return workload.canvas_rows > 0 ? time_canvas(target, gpu, rows, workload.threads)
                                  : time_token(target, gpu, rows);
}

}  // namespace gesso::sampler
