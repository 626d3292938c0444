#include <memory>

#include "binding/arguments.h"
#include "binding/exports.h"
#include "binding/sampler_binding.h"
#include "models/masked_lm/model.h"

namespace gesso::binding {
namespace {

using models::masked_lm::Model;

class MaskedLmObject : public Napi::ObjectWrap<MaskedLmObject> {
 public:
  explicit MaskedLmObject(const Napi::CallbackInfo& info) : ObjectWrap(info) {
    const auto options = info[1].As<Napi::Object>();
    model_ = std::make_unique<Model>(to_text(info[0]), to_integer(options.Get("gpuLayers")),
                                     to_integer(options.Get("threads")));
    auto self = info.This().As<Napi::Object>();
    self.Set("contextLength", model_->context_length());
    self.Set("vocabularySize", model_->vocabulary_size());
  }

  static Napi::Function define(Napi::Env env) {
    return DefineClass(
        env, "MaskedLm",
        {InstanceMethod<&MaskedLmObject::forward>("forward"),
         InstanceMethod<&MaskedLmObject::reduce>("reduce"), InstanceMethod<&MaskedLmObject::close>("close")});
  }

 private:
  Model& model() {
    if (!model_) throw Napi::Error::New(Env(), "The model has been closed.");
    return *model_;
  }

  void forward(const Napi::CallbackInfo& info) {
    model().forward(view_of<int32_t>(info[0], napi_int32_array), view_of<int32_t>(info[1], napi_int32_array));
  }

  Napi::Value reduce(const Napi::CallbackInfo& info) {
    return reduce_rows(info.Env(), sampler::host_router(), model().rows(), info[0], model().threads());
  }

  void close(const Napi::CallbackInfo& /*info*/) { model_.reset(); }

  std::unique_ptr<Model> model_;
};

}  // namespace

void export_masked_lm(Napi::Env env, Napi::Object exports) {
  exports.Set("MaskedLm", MaskedLmObject::define(env));
}

}  // namespace gesso::binding
