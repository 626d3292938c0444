#include "binding/arguments.h"
#include "binding/exports.h"
#include "binding/model_binding.h"
#include "llama/embedder.h"

namespace gesso::binding {
namespace {

llama::EmbedderOptions options_from(const Napi::Object& options) {
  return {.length = to_integer(options.Get("length")),
          .batch_size = to_integer(options.Get("batchSize")),
          .threads = to_integer(options.Get("threads")),
          .flash_attention = to_optional_flag(options.Get("flashAttention"))};
}

class EmbedderObject : public Napi::ObjectWrap<EmbedderObject> {
 public:
  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Embedder",
                       {InstanceAccessor<&EmbedderObject::vocabulary_size>("vocabularySize"),
                        InstanceMethod<&EmbedderObject::tokenize>("tokenize"),
                        InstanceMethod<&EmbedderObject::embed>("embed")});
  }

  explicit EmbedderObject(const Napi::CallbackInfo& info)
      : ObjectWrap(info), embedder_(to_model(info[0]), options_from(info[1].As<Napi::Object>())) {}

 private:
  Napi::Value vocabulary_size(const Napi::CallbackInfo& info) {
    return Napi::Number::New(info.Env(), embedder_.vocabulary_size());
  }

  Napi::Value tokenize(const Napi::CallbackInfo& info) {
    return to_typed_array(info.Env(), embedder_.tokenize(to_text(info[0])));
  }

  Napi::Value embed(const Napi::CallbackInfo& info) {
    return to_typed_array(info.Env(), embedder_.embed(view_of<int32_t>(info[0], napi_int32_array)));
  }

  llama::Embedder embedder_;
};

}  // namespace

void export_embedder(Napi::Env env, Napi::Object exports) {
  exports.Set("Embedder", EmbedderObject::define(env));
}

}  // namespace gesso::binding
