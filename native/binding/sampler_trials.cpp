#include <string>

#include "binding/arguments.h"
#include "binding/exports.h"
#include "binding/sampler_config.h"
#include "sampler/backends.h"
#include "sampler/cpu/instruction_sets.h"
#include "sampler/timing.h"

namespace gesso::binding {
namespace {

Napi::Value instruction_sets(const Napi::CallbackInfo& info) {
  auto names = Napi::Array::New(info.Env());
  for (const sampler::Target target : sampler::cpu::supported_targets()) {
    names[names.Length()] = std::string(name_of(target));
  }
  return names;
}

Napi::Value test_sampler(const Napi::CallbackInfo& info) {
  const sampler::SelfTest test = sampler::try_backend(target_from(info[0])).test;
  auto result = Napi::Object::New(info.Env());
  result["name"] = "sampler." + to_text(info[0]);
  result["passed"] = test.passed;
  result["detail"] = test.detail;
  return result;
}

Napi::Value time_sampler(const Napi::CallbackInfo& info) {
  const auto fields = info[1].As<Napi::Object>();
  const sampler::Workload workload{.vocabulary_size = to_integer(fields.Get("vocabularySize")),
                                   .canvas_rows = to_integer(fields.Get("canvasRows")),
                                   .threads = to_integer(fields.Get("threads"))};
  return Napi::Number::New(info.Env(), time_backend(target_from(info[0]), workload));
}

}  // namespace

void export_sampler_trials(Napi::Env env, Napi::Object exports) {
  exports["instructionSets"] = Napi::Function::New<instruction_sets>(env, "instructionSets");
  exports["testSampler"] = Napi::Function::New<test_sampler>(env, "testSampler");
  exports["timeSampler"] = Napi::Function::New<time_sampler>(env, "timeSampler");
}

}  // namespace gesso::binding
