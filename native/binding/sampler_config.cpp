#include "binding/sampler_config.h"

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "binding/arguments.h"
#include "sampler/cpu/instruction_sets.h"

namespace gesso::binding {
namespace {

using sampler::Settings;
using sampler::Stage;

constexpr std::array<std::pair<std::string_view, Stage>, 16> kStages{{
    {"logit_bias", Stage::kBias},
    {"penalties", Stage::kPenalties},
    {"lz", Stage::kLz},
    {"dry", Stage::kDry},
    {"top_n_sigma", Stage::kTopNSigma},
    {"top_k", Stage::kTopK},
    {"typical_p", Stage::kTypical},
    {"top_p", Stage::kTopP},
    {"min_p", Stage::kMinP},
    {"top_a", Stage::kTopA},
    {"xtc", Stage::kXtc},
    {"smoothing", Stage::kSmoothing},
    {"temperature", Stage::kTemperature},
    {"mirostat_1", Stage::kMirostat1},
    {"mirostat_2", Stage::kMirostat2},
    {"adaptive_p", Stage::kAdaptiveP},
}};

Stage stage_from(const Napi::Value& value) {
  const std::string name = to_text(value);
  for (const auto& [known, stage] : kStages) {
    if (known == name) return stage;
  }
  throw Napi::TypeError::New(value.Env(), "there is no sampler stage called " + name);
}

sampler::Bias bias_from(const Napi::Value& value) {
  const auto entry = value.As<Napi::Object>();
  return {to_integer(entry.Get("token")), entry.Get("bias").As<Napi::Number>().DoubleValue()};
}

// Each entry stands for several sequences: any one of its heads, followed by its tail.
std::vector<sampler::Breaker> breakers_from(const Napi::Value& value) {
  std::vector<sampler::Breaker> breakers;
  for (const auto& entry : to_list(value, [](const Napi::Value& item) { return item.As<Napi::Object>(); })) {
    sampler::Breaker sequence = to_list(entry.Get("tail"), to_integer);
    sequence.insert(sequence.begin(), 0);
    for (const int32_t head : view_of<int32_t>(entry.Get("heads"), napi_int32_array)) {
      sequence.front() = head;
      breakers.push_back(sequence);
    }
  }
  return breakers;
}

Settings settings_from(const Napi::Object& config) {
  const auto settings = config.Get("settings").As<Napi::Object>();
  const auto number = [&](const char* name) { return settings.Get(name).As<Napi::Number>().DoubleValue(); };
  const auto integer = [&](const char* name) { return to_integer(settings.Get(name)); };
  return {
      .vocabulary_size = to_integer(config.Get("vocabularySize")),
      .stages = to_list(config.Get("stages"), stage_from),
      .seed = settings.Get("seed").As<Napi::Number>().Uint32Value(),
      .biases = to_list(config.Get("biases"), bias_from),
      .repeat_penalty = number("repeat_penalty"),
      .frequency_penalty = number("frequency_penalty"),
      .presence_penalty = number("presence_penalty"),
      .repeat_last_n = integer("repeat_last_n"),
      .lz_penalty = number("lz_penalty"),
      .dry_multiplier = number("dry_multiplier"),
      .dry_base = number("dry_base"),
      .dry_allowed_length = integer("dry_allowed_length"),
      .dry_penalty_last_n = integer("dry_penalty_last_n"),
      .breakers = breakers_from(config.Get("breakers")),
      .top_n_sigma = number("top_n_sigma"),
      .top_k = integer("top_k"),
      .typical_p = number("typical_p"),
      .top_p = number("top_p"),
      .min_p = number("min_p"),
      .top_a = number("top_a"),
      .xtc_probability = number("xtc_probability"),
      .xtc_threshold = number("xtc_threshold"),
      .min_keep = integer("min_keep"),
      .smoothing_factor = number("smoothing_factor"),
      .smoothing_curve = number("smoothing_curve"),
      .temperature = number("temperature"),
      .dynatemp_range = number("dynatemp_range"),
      .dynatemp_exponent = number("dynatemp_exponent"),
      .mirostat_tau = number("mirostat_tau"),
      .mirostat_eta = number("mirostat_eta"),
      .adaptive_target = number("adaptive_target"),
      .adaptive_decay = number("adaptive_decay"),
      .top_logprobs = integer("top_logprobs"),
      .trace = config.Get("trace").ToBoolean(),
  };
}

}  // namespace

sampler::Sampler sampler_from(const Napi::Value& config, const Napi::Value& history) {
  const auto fields = config.As<Napi::Object>();
  return {settings_from(fields), view_of<int32_t>(history, napi_int32_array),
          target_from(fields.Get("backend")), fields.Get("check").As<Napi::Boolean>().Value()};
}

sampler::Target target_from(const Napi::Value& backend) {
  const std::string name = to_text(backend);
  if (name == "cpu") return sampler::cpu::supported_targets().back();
  for (size_t index = 0; index <= sampler::kTargetCount; ++index) {
    if (name_of(static_cast<sampler::Target>(index)) == name) return static_cast<sampler::Target>(index);
  }
  throw Napi::TypeError::New(backend.Env(), "there is no sampler back end called " + name);
}

}  // namespace gesso::binding
