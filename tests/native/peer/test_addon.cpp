#include <napi.h>

#include <memory>
#include <string>
#include <vector>

#include "binding/arguments.h"
#include "binding/sampler_binding.h"
#include "llama/model.h"
#include "llama_chain.h"

// The sampler's bindings on rows from JavaScript, which the product never allows, and llama.cpp's samplers
// to compare with. tests/sampler/support/test-addon.ts declares it.
namespace gesso::peer {
namespace {

using binding::to_integer;
using binding::to_text;
using binding::view_of;

// A Float32Array is F32, and a Uint16Array is BF16.
std::vector<sampler::Row> rows_from(const Napi::Value& value) {
  const auto arrays = value.As<Napi::Array>();
  std::vector<sampler::Row> rows(arrays.Length());
  for (uint32_t index = 0; index < rows.size(); ++index) {
    const auto array = arrays.Get(index).As<Napi::TypedArray>();
    const bool is_float = array.TypedArrayType() == napi_float32_array;
    rows[index] = {static_cast<const char*>(array.ArrayBuffer().Data()) + array.ByteOffset(),
                   static_cast<int32_t>(array.ElementLength()),
                   is_float ? sampler::Format::kF32 : sampler::Format::kBF16};
  }
  return rows;
}

Napi::Value sample_rows(const Napi::CallbackInfo& info) {
  return binding::sample_rows(info.Env(), sampler::host_router(), rows_from(info[0]),
                              info[1].As<Napi::Array>());
}

Napi::Value reduce_rows(const Napi::CallbackInfo& info) {
  return binding::reduce_rows(info.Env(), sampler::host_router(), rows_from(info[0]), info[1],
                              to_integer(info[2]));
}

const llama_vocab* vocabulary_at(const Napi::Value& path) {
  static std::string loaded_path;
  static std::unique_ptr<llama::Model> model;
  if (path.IsUndefined()) return nullptr;
  if (loaded_path != to_text(path)) {
    llama::ModelOptions options;
    options.vocabulary_only = true;
    loaded_path = to_text(path);
    model = std::make_unique<llama::Model>(loaded_path, options);
  }
  return model->vocab();
}

// Samples the rows in turn, and returns the last one's distribution.
Napi::Value llama_distribution(const Napi::CallbackInfo& info) {
  const std::vector<sampler::Row> rows = rows_from(info[0]);
  LlamaChain chain(info[1].As<Napi::Object>(), rows.at(0).size, view_of<int32_t>(info[2], napi_int32_array),
                   vocabulary_at(info[3]));
  for (const sampler::Row row : rows) chain.sample(static_cast<const float*>(row.data));
  return binding::to_typed_array(info.Env(), chain.probabilities());
}

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  binding::export_sampler(env, exports);
  exports["openPeer"] = Napi::Function::New<open_peer>(env);
  exports["sampleRows"] = Napi::Function::New<sample_rows>(env);
  exports["reduceRows"] = Napi::Function::New<reduce_rows>(env);
  exports["llamaDistribution"] = Napi::Function::New<llama_distribution>(env);
  return exports;
}

}  // namespace
}  // namespace gesso::peer

using gesso::peer::initialize;
NODE_API_MODULE(sampler_tests, initialize)
