#include <napi.h>

#include <algorithm>
#include <stdexcept>

#include "../../peer/llama_chain.h"
#include "binding/arguments.h"
#include "binding/exports.h"
#include "binding/model_binding.h"
#include "llama/context.h"

#define LLAMA(name) reinterpret_cast<decltype(&::name)>(peer::find(#name))

namespace gesso::accuracy {
namespace {

using binding::to_integer;
using binding::to_text;

void quantize(const Napi::CallbackInfo& info) {
  const std::string source = to_text(info[0]);
  llama_model_quantize_params params = LLAMA(llama_model_quantize_default_params)();
  params.ftype = static_cast<llama_ftype>(to_integer(info[2]));
  params.allow_requantize = true;
  if (LLAMA(llama_model_quantize)(source.c_str(), to_text(info[1]).c_str(), &params) != 0)
    throw std::runtime_error("llama.cpp could not quantise " + source + ".");
}

Napi::Value logits_of(const Napi::CallbackInfo& info) {
  const auto tokens = binding::view_of<int32_t>(info[1], napi_int32_array);
  const auto options = info[2].As<Napi::Object>();
  const auto length = static_cast<int32_t>(tokens.size());
  const int32_t step = to_integer(options.Get("step"));
  const bool precise = options.Get("precise").ToBoolean();
  llama::Context context(binding::to_model(info[0]), {.length = length,
                                                      .batch_size = std::max(step, 32),
                                                      .sequences = 1,
                                                      .outputs_per_sequence = std::max(step, 32),
                                                      .threads = to_integer(options.Get("threads")),
                                                      .flash_attention = !precise,
                                                      .copy_logits = true,
                                                      .precise_cache = precise});
  auto logits = Napi::Float32Array::New(info.Env(), tokens.size() * context.model().vocabulary_size());
  float* next = logits.Data();
  for (int32_t position = 0; position < length; position += step) {
    const int32_t count = std::min(step, length - position);
    const llama::Run run{0, position, tokens.subspan(position, count), count};
    context.decode({&run, 1});
    for (const sampler::Row& row : context.rows())
      next = std::copy_n(static_cast<const float*>(row.data), row.size, next);
  }
  return logits;
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  exports["openPeer"] = Napi::Function::New<peer::open_peer>(env);
  exports["quantize"] = Napi::Function::New<quantize>(env);
  exports["logitsOf"] = Napi::Function::New<logits_of>(env);
  binding::export_cpu_kernels(env, exports);
  binding::export_model(env, exports);
  return exports;
}

}  // namespace
}  // namespace gesso::accuracy

using gesso::accuracy::initialize;
NODE_API_MODULE(accuracy, initialize)
