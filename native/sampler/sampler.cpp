#include "sampler/sampler.h"

#include <algorithm>
#include <numbers>
#include <stdexcept>
#include <string>
#include <utility>

#include "sampler/cpu/instruction_sets.h"
#include "sampler/host.h"

namespace gesso::sampler {
namespace {

// The history has room for this many drawn tokens at first, and doubles when it is full.
constexpr size_t kExpectedReply = 4096;

void check_token(const char* owner, int32_t token, int32_t vocabulary_size) {
  if (token >= 0 && token < vocabulary_size) return;
  throw std::invalid_argument(std::string(owner) + " names token " + std::to_string(token) +
                              ", but token ids here run from 0 to " + std::to_string(vocabulary_size - 1));
}

// Checks whatever a back end would use as an index or a size.
void check_settings(const Settings& settings, std::span<const int32_t> history) {
  if (settings.vocabulary_size < 1) throw std::invalid_argument("the vocabulary is empty");
  if (settings.top_logprobs < 0) throw std::invalid_argument("top_logprobs is negative");
  for (const int32_t token : history) check_token("history", token, settings.vocabulary_size);
  for (const Bias& bias : settings.biases) check_token("logit_bias", bias.token, settings.vocabulary_size);
  for (const Breaker& breaker : settings.breakers) {
    if (breaker.empty()) throw std::invalid_argument("a DRY breaker has no tokens");
  }
  for (const Stage& stage : settings.stages) {
    if (stage == Stage::kTopK && settings.top_k < 1) throw std::invalid_argument("top_k runs with k below 1");
    if (stage >= Stage::kMirostat1 && &stage != &settings.stages.back()) {
      throw std::invalid_argument("mirostat or adaptive-p is not the last stage");
    }
  }
}

Target host_target(Target target) {
  return is_gpu(target) || target == Target::kAutomatic ? cpu::supported_targets().back() : target;
}

}  // namespace

Sampler::Sampler(Settings settings, std::span<const int32_t> history, Target target, bool check)
    : settings_(std::move(settings)), target_(target), route_(route(target, settings_)), check_(check) {
  check_settings(settings_, history);
  if (target_ < Target::kAccelerate) backend_for(target_);
  std::sort(settings_.breakers.begin(), settings_.breakers.end());
  history_.reserve(history.size() + kExpectedReply);
  history_.assign(history.begin(), history.end());
  states_.reserve(1 + kExpectedReply);
  states_.push_back({2 * settings_.mirostat_tau, settings_.adaptive_target, {}});
  draw_.model.top.reserve(settings_.top_logprobs);
  draw_.final.top.reserve(settings_.top_logprobs);
}

const Draw& Sampler::sample(Row row) {
  draw(next_step(), row, draw_);
  if (draw_.token != kNoToken) advance(draw_);
  return draw_;
}

Step Sampler::next_step(uint64_t offset) const { return step_at(length(), offset); }

Step Sampler::step_at(int32_t length, uint64_t offset) const {
  const size_t position = position_at(length);
  const State& state = states_[length];
  const Noise noise(settings_.seed, position + offset);
  return {
      .settings = settings_,
      .route = route_,
      .history = std::span(history_).first(position),
      .noise = noise,
      .excludes_top = noise.coin() < settings_.xtc_probability,
      .surprise_limit = state.surprise_limit,
      .adaptive_target = std::clamp(2 * settings_.adaptive_target - state.mean_prior, 0.0, 1.0),
      .top_count = std::max(settings_.top_logprobs, settings_.trace ? Trace::kLength : 0),
  };
}

void Sampler::check_fit(const Step& step, Row row) const {
  if (row.size != settings_.vocabulary_size) {
    throw std::invalid_argument("a row has " + std::to_string(row.size) +
                                " logits, but its sampler expects " +
                                std::to_string(settings_.vocabulary_size));
  }
  for (const int32_t token : step.mask.banned) check_token("a mask", token, row.size);
  if (!step.mask.allowed.empty() && std::ssize(step.mask.allowed) * Mask::kWordBits < row.size) {
    throw std::invalid_argument("a mask is shorter than the vocabulary");
  }
}

void Sampler::draw(const Step& step, Row row, Draw& result) const {
  check_fit(step, row);
  if (check_) {
    backend_for(Target::kReference).draw(step, row, result);
    result.expected = result.token;
  }
  result.dispatch = {.target = host_target(target_)};
  backend_for(result.dispatch.target).draw(step, row, result);
}

void Sampler::advance(const Draw& draw) {
  push(draw.token);
  State& state = states_.back();
  const double surprise = -draw.final.logprob / std::numbers::ln2;
  state.surprise_limit -= settings_.mirostat_eta * (surprise - settings_.mirostat_tau);
  state.mean_prior += (1 - settings_.adaptive_decay) * (draw.prior - state.mean_prior);
  if (is_greedy(settings_)) return;
  Gauges& gauges = state.gauges;
  gauges.last = draw.entropy;
  gauges.total += 1;
  gauges.mean += (draw.entropy - gauges.mean) / static_cast<double>(gauges.total);
  if (draw.entropy < Gauges::kLowEntropy) gauges.low += 1;
}

void Sampler::push(int32_t token) {
  check_token("the reply", token, settings_.vocabulary_size);
  history_.push_back(token);
  states_.push_back(states_.back());
}

void Sampler::rewind(int32_t length) {
  history_.resize(position_at(length));
  states_.resize(length + 1);
}

bool Sampler::learns() const {
  return !settings_.stages.empty() && settings_.stages.back() >= Stage::kMirostat1;
}

size_t Sampler::position_at(int32_t length) const {
  if (length >= 0 && length <= this->length()) return history_.size() - (this->length() - length);
  throw std::invalid_argument("a reply of " + std::to_string(this->length()) + " tokens has no position " +
                              std::to_string(length));
}

}  // namespace gesso::sampler
