#include <napi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "../../tests/native/peer/llama_chain.h"
#include "binding/arguments.h"
#include "binding/sampler_config.h"
#include "llama/context.h"
#include "sampler/core/canvas.h"
#include "sampler/cpu/instruction_sets.h"
#include "sampler/host.h"

// The timed loops of `bench sampler`. native.ts declares it.
namespace gesso::bench {
namespace {

using binding::to_integer;
using binding::view_of;
using sampler::Row;

// Results go here, so that no loop can be optimised away.
volatile double sink = 0;

// This thread's own running time where the system keeps it finely, so that other programs, which would
// interrupt the slower arm more often, do not flatter the faster.
double microseconds() {
#ifdef _WIN32
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
#else
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
#endif
}

using Rows = std::span<const Row>;

const float* floats(Row row) { return static_cast<const float*>(row.data); }

// One vector pass for the maximum, and nothing else.
void read_all(Rows rows) {
  using sampler::cpu::kPadding;
  static const sampler::cpu::Kernels& kernels =
      sampler::cpu::kernels_for(sampler::cpu::supported_targets().back());
  for (const Row row : rows) sink = kernels.maximum(floats(row), row.size / kPadding * kPadding);
}

// Takes one step, on a batch of rows.
using Step = std::function<void(Rows)>;

// With `cached`, each batch is read once, untimed, just before its step.
double time_steps(const Step& step, Rows rows, size_t batch, bool cached) {
  double total = 0;
  for (size_t first = 0; first < rows.size(); first += batch) {
    if (cached) read_all(rows.subspan(first, batch));
    const double start = microseconds();
    step(rows.subspan(first, batch));
    total += microseconds() - start;
  }
  return total;
}

// Times ours, the peer and the floor in turn, round after round, after one round to warm their code.
Napi::Object interleave(const Napi::Object& job, Rows rows, const Step& ours, const Step& peer) {
  const std::array<std::pair<const char*, Step>, 3> arms{
      {{"ours", ours}, {"peer", peer}, {"floor", read_all}}};
  const int32_t batch = to_integer(job.Get("batch"));
  const bool cached = job.Get("cached").ToBoolean();
  std::array<std::vector<double>, 3> times;
  for (int32_t round = 0; round <= to_integer(job.Get("rounds")); ++round) {
    for (size_t turn = 0; turn < arms.size(); ++turn) {
      const size_t index = (turn + round) % arms.size();
      const double time = time_steps(arms[index].second, rows, batch, cached);
      if (round > 0) times[index].push_back(time);
    }
  }
  auto result = Napi::Object::New(job.Env());
  for (size_t index = 0; index < arms.size(); ++index)
    result[arms[index].first] = binding::to_typed_array(job.Env(), times[index]);
  return result;
}

std::vector<Row> rows_from(const Napi::Object& job) {
  const auto logits = view_of<float>(job.Get("logits"), napi_float32_array);
  const int32_t size = to_integer(job.Get("size"));
  std::vector<Row> rows(logits.size() / size);
  for (size_t index = 0; index < rows.size(); ++index)
    rows[index] = {&logits[index * size], size, sampler::Format::kF32};
  return rows;
}

// A batch is consecutive rows, each for a request of its own.
Napi::Value time_decode(const Napi::CallbackInfo& info) {
  const auto job = info[0].As<Napi::Object>();
  const std::vector<Row> rows = rows_from(job);
  std::vector<sampler::Sampler> ours;
  std::vector<peer::LlamaChain> theirs;
  for (int32_t request = 0; request < to_integer(job.Get("batch")); ++request) {
    ours.push_back(binding::sampler_from(job.Get("config"), job.Get("history")));
    theirs.emplace_back(job.Get("settings").As<Napi::Object>(), rows.front().size,
                        view_of<int32_t>(job.Get("history"), napi_int32_array));
  }
  std::map<sampler::Algorithm, int32_t> algorithms;
  sampler::Target target{};
  const auto run_ours = [&](Rows batch) {
    for (size_t index = 0; index < batch.size(); ++index) {
      const sampler::Draw& draw = ours[index].sample(batch[index]);
      algorithms[draw.algorithm] += 1;
      target = draw.dispatch.target;
    }
  };
  const auto run_theirs = [&](Rows batch) {
    for (size_t index = 0; index < batch.size(); ++index) sink = theirs[index].sample(floats(batch[index]));
  };
  auto result = interleave(job, rows, run_ours, run_theirs);
  auto counts = Napi::Object::New(info.Env());
  for (const auto& [algorithm, count] : algorithms) counts[std::string(name_of(algorithm))] = count;
  result["algorithms"] = counts;
  result["kernels"] = std::string(name_of(target));
  return result;
}

// The plain way: a pass for the maximum, one for the softmax's sum, and one for its entropy and the draw.
void three_scalar_passes(Row row, float temperature, float uniform) {
  const std::span logits(floats(row), row.size);
  const float best = *std::max_element(logits.begin(), logits.end());
  float mass = 0;
  for (const float logit : logits) mass += std::exp((logit - best) / temperature);
  float entropy = 0;
  float passed = 0;
  int32_t drawn = 0;
  for (const float logit : logits) {
    const float probability = std::exp((logit - best) / temperature) / mass;
    if (probability > 0) entropy -= probability * std::log(probability);
    passed += probability;
    drawn += passed <= uniform ? 1 : 0;
  }
  sink = entropy + static_cast<float>(drawn);
}

Napi::Value time_canvas(const Napi::CallbackInfo& info) {
  constexpr float kTemperature = 0.8F;
  const auto job = info[0].As<Napi::Object>();
  const std::vector<Row> rows = rows_from(job);
  const auto uniforms = view_of<double>(job.Get("uniforms"), napi_float64_array);
  const sampler::Target target = sampler::cpu::supported_targets().back();
  std::vector<sampler::CanvasCell> cells(rows.size());
  const auto run_ours = [&](Rows canvas) {
    sampler::reduce_canvas({canvas, uniforms, kTemperature}, target, 1, cells);
  };
  const auto run_scalar = [&](Rows canvas) {
    for (size_t index = 0; index < canvas.size(); ++index) {
      three_scalar_passes(canvas[index], kTemperature, static_cast<float>(uniforms[index]));
    }
  };
  auto result = interleave(job, rows, run_ours, run_scalar);
  result["kernels"] = std::string(name_of(target));
  return result;
}

// The model's logits after each of the last `count` tokens, end to end.
Napi::Value capture_rows(const Napi::CallbackInfo& info) {
  const auto tokens = view_of<int32_t>(info[1], napi_int32_array);
  const int32_t count = to_integer(info[2]);
  llama::Context context(std::make_shared<llama::Model>(binding::to_text(info[0]), llama::ModelOptions{}),
                         {.length = 512,
                          .batch_size = 512,
                          .sequences = 1,
                          .outputs_per_sequence = count,
                          .threads = 1,
                          .flash_attention = false,
                          .copy_logits = true});
  const llama::Run run{.sequence = 0, .position = 0, .tokens = tokens, .outputs = count};
  context.decode({&run, 1});
  std::vector<float> logits;
  for (const Row row : context.rows()) logits.insert(logits.end(), floats(row), floats(row) + row.size);
  return binding::to_typed_array(info.Env(), logits);
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["openPeer"] = Napi::Function::New<peer::open_peer>(env);
  exports["timeDecode"] = Napi::Function::New<time_decode>(env);
  exports["timeCanvas"] = Napi::Function::New<time_canvas>(env);
  exports["captureRows"] = Napi::Function::New<capture_rows>(env);
  return exports;
}

}  // namespace
}  // namespace gesso::bench

using gesso::bench::initialize;
NODE_API_MODULE(sampler_bench, initialize)
