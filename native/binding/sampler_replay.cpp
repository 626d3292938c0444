#include <stdexcept>
#include <vector>

#include "binding/arguments.h"
#include "binding/exports.h"
#include "binding/sampler_config.h"
#include "sampler/replay.h"

namespace gesso::binding {
namespace {

double number_at(const Napi::Object& fields, const char* name) {
  return fields.Get(name).As<Napi::Number>().DoubleValue();
}

sampler::TruncatedRow row_from(const Napi::Object& fields) {
  const auto tokens = view_of<int32_t>(fields.Get("tokens"), napi_int32_array);
  const auto logits = view_of<float>(fields.Get("logits"), napi_float32_array);
  const auto fates = view_of<uint8_t>(fields.Get("fates"), napi_uint8_array);
  if (logits.size() != tokens.size() || fates.size() != tokens.size()) {
    throw std::invalid_argument("Each token needs one logit and one fate.");
  }
  sampler::TruncatedRow row{
      .listed = {}, .ceiling = number_at(fields, "ceiling"), .tail_weight = number_at(fields, "tailWeight")};
  for (size_t index = 0; index < tokens.size(); ++index) {
    row.listed.push_back({tokens[index], logits[index], static_cast<sampler::Fate>(fates[index])});
  }
  return row;
}

Napi::Value replay_step(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto fields = info[0].As<Napi::Object>();
  const sampler::Sampler sampler = sampler_from(fields.Get("config"), fields.Get("history"));
  sampler::Step step = sampler.next_step();
  step.surprise_limit = number_at(fields, "surpriseLimit");
  step.adaptive_target = number_at(fields, "adaptiveTarget");
  const sampler::Replay replay = sampler::replay(step, row_from(fields));

  std::vector<uint8_t> fates;
  std::vector<double> chances;
  for (const sampler::Trace::Entry& entry : replay.entries) {
    fates.push_back(static_cast<uint8_t>(entry.fate));
    chances.push_back(entry.chance);
  }
  auto result = Napi::Object::New(env);
  result["fates"] = to_typed_array(env, fates);
  result["chances"] = to_typed_array(env, chances);
  result["doubted"] = to_typed_array(env, replay.doubted);
  result["spread"] = replay.spread;
  return result;
}

}  // namespace

void export_sampler_replay(Napi::Env env, Napi::Object exports) {
  exports["replayStep"] = Napi::Function::New(env, replay_step);
}

}  // namespace gesso::binding
