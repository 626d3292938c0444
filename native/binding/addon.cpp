#include <napi.h>

#include "binding/arguments.h"
#include "binding/constraint_binding.h"
#include "binding/context_binding.h"
#include "binding/diffusion_gemma_binding.h"
#include "binding/embedder_binding.h"
#include "binding/gpu_binding.h"
#include "binding/masked_lm_binding.h"
#include "binding/model_binding.h"
#include "binding/sampler_binding.h"
#include "binding/thread_pool_binding.h"
#include "binding/tokenizer_binding.h"
#include "llama/llama_api.h"

namespace {

void open_llama(const Napi::CallbackInfo& info) {
  gesso::runtime::open_llama(gesso::binding::to_list(info[0], gesso::binding::to_text));
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports.Set("openLlama", Napi::Function::New(env, open_llama));
  gesso::binding::export_gpus(env, exports);
  gesso::binding::export_tokenizer(env, exports);
  gesso::binding::export_constraint(env, exports);
  gesso::binding::export_model(env, exports);
  gesso::binding::export_thread_pool(env, exports);
  gesso::binding::export_embedder(env, exports);
  gesso::binding::export_context(env, exports);
  gesso::binding::export_diffusion_gemma(env, exports);
  gesso::binding::export_masked_lm(env, exports);
  gesso::binding::export_sampler(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(gesso, initialize)
