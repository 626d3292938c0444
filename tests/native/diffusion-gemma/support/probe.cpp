// DiffusionGemma with the one thing that the product must not have: a way to see its logits from JavaScript.
#include <napi.h>

#include <string>
#include <vector>

#include "binding/arguments.h"
#include "binding/diffusion_gemma_binding.h"
#include "llama/api.h"

namespace {

void open_llama(const Napi::CallbackInfo& info) {
  std::vector<std::string> paths(info.Length());
  for (size_t index = 0; index < paths.size(); ++index) paths[index] = gesso::binding::to_text(info[index]);
  gesso::llama::open_llama(paths);
}

Napi::Value logits_of(const Napi::CallbackInfo& info) {
  std::vector<float> logits;
  auto& model = gesso::binding::to_diffusion_gemma(info[0]);
  for (const gesso::sampler::Row& row : model.router().fetch(model.rows())) {
    const auto* values = static_cast<const float*>(row.data);
    logits.insert(logits.end(), values, values + row.size);
  }
  return gesso::binding::to_typed_array(info.Env(), logits);
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports.Set("openLlama", Napi::Function::New(env, open_llama));
  exports.Set("logitsOf", Napi::Function::New(env, logits_of));
  gesso::binding::export_diffusion_gemma(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(diffusion_gemma_probe, initialize)
