#include <napi.h>

#include "binding/constraint_binding.h"
#include "binding/diffusion_gemma_binding.h"
#include "binding/exports.h"
#include "binding/model_binding.h"
#include "binding/sampler_binding.h"
#include "binding/tokenizer_binding.h"

namespace {

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  gesso::binding::export_library(env, exports);
  gesso::binding::export_cpu_kernels(env, exports);
  gesso::binding::export_tokenizer(env, exports);
  gesso::binding::export_constraint(env, exports);
  gesso::binding::export_model(env, exports);
  gesso::binding::export_embedder(env, exports);
  gesso::binding::export_context(env, exports);
  gesso::binding::export_diffusion_gemma(env, exports);
  gesso::binding::export_masked_lm(env, exports);
  gesso::binding::export_sampler(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(gesso, initialize)
