// DiffusionGemma with the one thing that the product must not have: a way to see its logits from JavaScript.
#include <napi.h>

#include <span>
#include <string>
#include <vector>

#include "binding/arguments.h"
#include "binding/diffusion_gemma_binding.h"
#include "llama/api.h"
#include "sampler/core/logit.h"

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
    for (const float logit : std::span(values, row.size))
      logits.push_back(gesso::sampler::soft_cap(logit, model.hyperparameters().logit_cap));
  }
  return gesso::binding::to_typed_array(info.Env(), logits);
}

// What the last step was conditioned on, for the model's whole canvas.
Napi::Value expected_embeddings_of(const Napi::CallbackInfo& info) {
  const ggml_tensor* tensor = gesso::binding::to_diffusion_gemma(info[0]).state().expected_embeddings;
  std::vector<float> values(tensor->ne[0] * tensor->ne[1]);
  gesso::llama::api().ggml_backend_tensor_get(tensor, values.data(), 0, values.size() * sizeof(float));
  return gesso::binding::to_typed_array(info.Env(), values);
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports.Set("openLlama", Napi::Function::New(env, open_llama));
  exports.Set("logitsOf", Napi::Function::New(env, logits_of));
  exports.Set("expectedEmbeddingsOf", Napi::Function::New(env, expected_embeddings_of));
  gesso::binding::export_diffusion_gemma(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(diffusion_gemma_probe, initialize)
